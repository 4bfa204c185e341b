"""Two pictures to measurements: by keypoints, and then by pixels. Nothing here decides."""

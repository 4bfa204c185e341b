"""SigLIP on ONNX Runtime: pictures and words as vectors whose cosine says how alike they are in meaning.

Zhai, Mustafa, Kolesnikov and Beyer, "Sigmoid Loss for Language Image Pre-Training", ICCV 2023.
The `semantic` extra is imported only when a model is prepared or run.
"""

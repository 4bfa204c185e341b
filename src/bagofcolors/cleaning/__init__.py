"""Setting spare copies aside, and bringing them back.

Each move is written to a journal before it begins, and nothing records that it ended: the files
themselves show how far it got. So a run may stop at any moment, and undoing needs no room on the disk
that cleaning filled.
"""

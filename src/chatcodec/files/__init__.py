"""Files of conversations: their containers on the way in, and safe writing on the way out."""

from chatcodec.files.inputs import Input, iter_decode, open_input
from chatcodec.files.output import AtomicFile, refuse_overwrite
from chatcodec.files.records import Order, Record

__all__ = ["AtomicFile", "Input", "Order", "Record", "iter_decode", "open_input", "refuse_overwrite"]

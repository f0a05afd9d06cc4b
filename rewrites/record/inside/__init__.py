"""The part of the recorder that runs in the compiler's process, under the user's Python.

It needs Python 3.9 and the standard library alone. It is loaded from its path, under another name
than irstep's, so its imports are relative.
"""

"""The time of a file's last change on Windows, which Python's `os.stat` does not report."""

import ctypes
import os
import sys
from ctypes import wintypes

assert sys.platform == "win32"

_READ_ATTRIBUTES = 0x80
_SHARE_EVERYTHING = 7
_OPEN_EXISTING = 3
_FOLDERS_TOO = 0x02000000  # FILE_FLAG_BACKUP_SEMANTICS
_FILE_BASIC_INFO = 0
_TICKS_BEFORE_1970 = 116_444_736_000_000_000  # of 100 ns, since 1601

_kernel = ctypes.WinDLL("kernel32")
_kernel.CreateFileW.restype = wintypes.HANDLE


def change_time(path: bytes) -> int:
    """In nanoseconds since 1970; 0 if the drive keeps no such time, as FAT does not."""
    handle = wintypes.HANDLE(
        _kernel.CreateFileW(
            os.fsdecode(path), _READ_ATTRIBUTES, _SHARE_EVERYTHING, None, _OPEN_EXISTING, _FOLDERS_TOO, None
        )
    )
    if handle.value == wintypes.HANDLE(-1).value:
        return 0
    try:
        info = (ctypes.c_int64 * 5)()  # times of creation, access, writing and change; then the attributes
        _kernel.GetFileInformationByHandleEx(handle, _FILE_BASIC_INFO, info, ctypes.sizeof(info))
        return max(int(info[3]) - _TICKS_BEFORE_1970, 0) * 100
    finally:
        _kernel.CloseHandle(handle)

"""The members of a zip that Windows has packed with Deflate64, which `zipfile` cannot read."""

import zlib
from collections.abc import Iterator
from copy import copy
from functools import partial
from zipfile import ZIP_STORED, BadZipFile, ZipFile, ZipInfo

DEFLATE64 = 9
CHUNK_BYTES = 1 << 16


def inflated(archive: ZipFile, member: ZipInfo) -> Iterator[bytes]:
    from stream_inflate import stream_inflate64

    # Opened as a stored member without a checksum, it gives its packed bytes.
    packed = copy(member)
    packed.compress_type, packed.file_size = ZIP_STORED, member.compress_size
    del packed.CRC
    size = checksum = 0
    with archive.open(packed) as stream:
        for chunk in stream_inflate64(CHUNK_BYTES)[0](iter(partial(stream.read, CHUNK_BYTES), b"")):
            size, checksum = size + len(chunk), zlib.crc32(chunk, checksum)
            if size > member.file_size:
                break
            yield chunk
    if (size, checksum) != (member.file_size, member.CRC):
        raise BadZipFile("it does not unpack to what the zip declares")

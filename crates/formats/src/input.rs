//! From a file's bytes to text.

use std::io::{self, BufReader, Chain, Cursor, Read};

pub use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

const BUFFER: usize = 128 * 1024;

/// How a file is packed. Its first bytes tell, since a pipe has no name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Packing {
    Plain,
    Gzip,
    Zstd,
    Zip,
}

/// A reader with the bytes that were read from it put back.
type Unread<R> = Chain<Cursor<Vec<u8>>, R>;

pub fn packing<R: Read>(mut bytes: R) -> io::Result<(Packing, Unread<R>)> {
    let mut start = Vec::new();
    bytes.by_ref().take(4).read_to_end(&mut start)?;
    let packing = match start[..] {
        [0x1f, 0x8b, ..] => Packing::Gzip,
        // The second is a skippable frame, which pzstd writes first.
        [0x28, 0xb5, 0x2f, 0xfd] | [0x50..=0x5f, 0x2a, 0x4d, 0x18] => Packing::Zstd,
        [b'P', b'K', 3, 4] => Packing::Zip,
        _ => Packing::Plain,
    };
    Ok((packing, Cursor::new(start).chain(bytes)))
}

/// Unpacks gzip and zstd, and gives UTF-8 if the file is in `encoding` or has a byte-order mark.
pub fn text<'a>(
    bytes: impl Read + 'a,
    encoding: Option<&'static Encoding>,
) -> io::Result<impl Read + 'a> {
    let unpacked: Box<dyn Read> = match packing(bytes)? {
        (Packing::Plain, bytes) => Box::new(bytes),
        (Packing::Gzip, bytes) => {
            Box::new(MultiGzDecoder::new(BufReader::with_capacity(BUFFER, bytes)))
        }
        (Packing::Zstd, bytes) => Box::new(zstd::Decoder::new(bytes)?),
        (Packing::Zip, _) => {
            return Err(io::Error::other("a zip archive must be named as a file, not piped in"));
        }
    };
    let mut builder = DecodeReaderBytesBuilder::new();
    Ok(builder
        .encoding(encoding)
        .bom_override(true)
        .strip_bom(true)
        .utf8_passthru(true)
        .build(unpacked))
}

//! Visitors' text, made fit to store.

use std::borrow::Cow;

/// The longest stored path or value, in bytes.
pub const MAX_VALUE: usize = 2048;

pub fn cut(text: &str) -> &str {
    &text[..text.floor_char_boundary(MAX_VALUE)]
}

/// Trimmed, and then [`storable`].
pub fn clean(text: &str) -> Cow<'_, str> {
    if text.is_empty() { Cow::Borrowed("") } else { storable(text.trim()) }
}

/// Cut to length, and without NUL, which Postgres's text cannot hold.
pub fn storable(text: &str) -> Cow<'_, str> {
    let text = cut(text);
    if text.contains('\0') {
        cut(&text.replace('\0', "\u{fffd}")).to_owned().into()
    } else {
        text.into()
    }
}

/// Two capitals, or nothing. CDNs send `XX` and `ZZ` for an unknown country.
pub fn country(text: &str) -> Cow<'_, str> {
    let code: Cow<str> = match text.trim_ascii().as_bytes() {
        [b'A'..=b'Z', b'A'..=b'Z'] => text.trim_ascii().into(),
        [a, b] if a.is_ascii_alphabetic() && b.is_ascii_alphabetic() => {
            text.trim_ascii().to_ascii_uppercase().into()
        }
        _ => "".into(),
    };
    if matches!(&*code, "XX" | "ZZ") { "".into() } else { code }
}

/// The first language of a tag, a POSIX locale or an `Accept-Language` header, as in `pt-BR`.
pub fn language(text: &str) -> Cow<'_, str> {
    const MAX_TAG: usize = 35;
    if let []
    | [b'a'..=b'z', b'a'..=b'z']
    | [b'a'..=b'z', b'a'..=b'z', b'-', b'A'..=b'Z', b'A'..=b'Z'] = text.as_bytes()
    {
        return text.into();
    }
    let tag = text.split([',', ';', '.', '@']).next().unwrap_or_default().trim();
    let mut normal = String::new();
    for (index, part) in tag.split(['-', '_']).enumerate() {
        let lengths = if index == 0 { 2..=3 } else { 1..=8 };
        if tag.len() > MAX_TAG
            || !lengths.contains(&part.len())
            || !part.bytes().all(|it| it.is_ascii_alphanumeric())
        {
            return "".into();
        }
        // A region is in capitals, and a script begins with one.
        let capitals = match (index, part.len()) {
            (1.., 2) => 2,
            (1.., 4) => 1,
            _ => 0,
        };
        normal += if index == 0 { "" } else { "-" };
        normal += &part[..capitals].to_ascii_uppercase();
        normal += &part[capitals..].to_ascii_lowercase();
    }
    normal.into()
}

/// Appends part of a URL in its one spelling: printable characters as themselves, and other
/// bytes as escapes in capitals. The escapes of `reserved` stay, since they differ in meaning.
pub fn push_decoded(text: &str, reserved: &[u8], out: &mut String) {
    if text.bytes().fold(true, |plain, byte| plain & (b' '..=b'~').contains(&byte) & (byte != b'%'))
    {
        return out.push_str(text);
    }
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let (character, length) = match escaped_byte(rest, 0) {
            None => (first, first.len_utf8()),
            Some(byte) => match escaped_char(rest).filter(|_| !reserved.contains(&byte)) {
                Some(character) => (character, 3 * character.len_utf8()),
                None => {
                    push_escape(byte, out);
                    rest = &rest[3..];
                    continue;
                }
            },
        };
        if is_printable(character) {
            out.push(character);
        } else {
            character.encode_utf8(&mut [0; 4]).bytes().for_each(|byte| push_escape(byte, out));
        }
        rest = &rest[length..];
    }
}

/// The byte of the escape at this index in a run of them.
fn escaped_byte(text: &str, index: usize) -> Option<u8> {
    let &[b'%', high, low] = text.as_bytes().get(3 * index..3 * index + 3)? else { return None };
    Some((char::from(high).to_digit(16)? * 16 + char::from(low).to_digit(16)?) as u8)
}

fn escaped_char(text: &str) -> Option<char> {
    let mut bytes = [0; 4];
    let length = (escaped_byte(text, 0)?.leading_ones() as usize).clamp(1, bytes.len());
    for (index, byte) in bytes[..length].iter_mut().enumerate() {
        *byte = escaped_byte(text, index)?;
    }
    str::from_utf8(&bytes[..length]).ok()?.chars().next()
}

fn push_escape(byte: u8, out: &mut String) {
    let digit = |value: u8| char::from(b"0123456789ABCDEF"[usize::from(value)]);
    out.extend(['%', digit(byte >> 4), digit(byte & 15)]);
}

/// Joiners count as printable, for Persian and emoji need them. Marks that are invisible or turn
/// the text around do not.
fn is_printable(character: char) -> bool {
    !character.is_control()
        && !matches!(character, '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}'
            | '\u{2060}'..='\u{206f}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

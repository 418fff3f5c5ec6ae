//! Walks a class file by its grammar, and notes which bytes each part has.

use serde::Serialize;
use siphon_classfile::{ClassFile, Utf8};

use super::grammar::{self, Item};
use super::{Listed, constant_kind, constant_text};

/// Annotations and attributes can nest without end; deeper parts than this are shown as bytes.
const DEEPEST: usize = 48;

#[derive(Default, Serialize)]
pub struct Part {
    name: String,
    start: usize,
    end: usize,
    value: String,
    /// The constant pool entry that it refers to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pool: Option<u16>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    parts: Vec<Part>,
}

impl Part {
    /// Something worked out from the file, that no bytes hold.
    pub fn derived(name: String, value: String, parts: Vec<Part>) -> Part {
        Part { name, value, parts, ..Part::default() }
    }
}

/// Each method returns `None` on reaching something malformed, and keeps what it had read.
struct Walker<'a> {
    file: &'a ClassFile<'a>,
    position: usize,
    /// The end of the innermost attribute.
    limit: usize,
    depth: usize,
    parts: Vec<Part>,
}

pub fn parts(file: &ClassFile<'_>) -> Vec<Part> {
    let mut walker = Walker { file, position: 0, limit: file.bytes().len(), depth: 0, parts: Vec::new() };
    walker.class_file();
    walker.parts
}

impl<'a> Walker<'a> {
    fn take(&mut self, name: &str, length: usize, describe: impl FnOnce(&[u8]) -> String) -> Option<&'a [u8]> {
        let (start, end) = (self.position, self.position + length);
        let bytes = self.file.bytes()[..self.limit].get(start..end)?;
        self.position = end;
        self.parts.push(Part { name: name.into(), start, end, value: describe(bytes), ..Part::default() });
        Some(bytes)
    }

    fn described(&mut self, name: &str, length: usize, describe: impl FnOnce(usize) -> String) -> Option<usize> {
        let value = |bytes: &[u8]| bytes.iter().fold(0, |value, &byte| value << 8 | usize::from(byte));
        self.take(name, length, |bytes| describe(value(bytes))).map(value)
    }

    fn number(&mut self, name: &str, length: usize) -> Option<usize> {
        self.described(name, length, |value| value.to_string())
    }

    fn pool(&mut self, name: &str) -> Option<u16> {
        let file = self.file;
        let index = self.described(name, 2, |index| constant_text(file, index as u16))? as u16;
        self.parts.last_mut()?.pool = Some(index).filter(|&index| index != 0);
        Some(index)
    }

    /// Makes one part of those that `body` reads. It returns the part's value, or an empty one to have a summary.
    fn group(&mut self, name: impl Into<String>, body: impl FnOnce(&mut Self) -> Option<String>) -> Option<()> {
        let (start, siblings) = (self.position, std::mem::take(&mut self.parts));
        self.depth += 1;
        let value = if self.depth < DEEPEST { body(self) } else { None };
        self.depth -= 1;
        let parts = std::mem::replace(&mut self.parts, siblings);
        let outcome = value.as_ref().map(drop);
        let value = value.filter(|value| !value.is_empty()).unwrap_or_else(|| summary(&parts));
        self.parts.push(Part { name: name.into(), start, end: self.position, value, pool: None, parts });
        outcome
    }

    fn class_file(&mut self) -> Option<()> {
        self.described("magic", 4, |magic| format!("0x{magic:X}"))?;
        self.number("minor_version", 2)?;
        self.described("major_version", 2, |major| match major {
            49.. => format!("{major} (Java {})", major - 44),
            _ => major.to_string(),
        })?;
        self.group("constant_pool", |walker| {
            walker.number("constant_pool_count", 2)?;
            let file = walker.file;
            for (index, constant) in file.pool.iter() {
                let kind = constant_kind(&constant);
                walker.group(format!("#{index} {kind}"), |walker| {
                    walker.number("tag", 1)?;
                    if kind == "Utf8" {
                        let length = walker.number("length", 2)?;
                        walker.take("bytes", length, |bytes| Utf8(bytes).to_string())?;
                    } else {
                        walker.items(grammar::constant(kind))?;
                    }
                    Some(constant_text(file, index))
                })?;
            }
            Some(format!("×{}", file.pool.iter().count()))
        })?;
        self.items(grammar::AFTER_CONSTANT_POOL)
    }

    fn items(&mut self, items: &[Item]) -> Option<()> {
        items.iter().try_for_each(|&item| self.item(item))
    }

    fn item(&mut self, item: Item) -> Option<()> {
        match item {
            Item::Number(name, length) => self.number(name, length).map(drop),
            Item::Pool(name) => self.pool(name).map(drop),
            Item::Flags(name, of) => self
                .described(name, 2, |bits| format!("{} ({bits:#06x})", of.names(bits as u16)).trim_start().into())
                .map(drop),
            Item::Table(name, count_bytes, row) => self.table(name, count_bytes, |walker, index| match row {
                [_] => walker.items(row),
                _ => walker.group(format!("[{index}]"), |walker| walker.items(row).map(|()| String::new())),
            }),
            Item::Attributes => self.table("attributes", 2, |walker, _| walker.attribute()),
            Item::Bytecode => self.bytecode(),
            Item::Text(name) => self.take(name, self.limit - self.position, |bytes| Utf8(bytes).to_string()).map(drop),
            Item::StackMapFrame => self.group("frame", Self::stack_map_frame),
            Item::ElementValue => self.group("element_value", |walker| {
                let tag = walker.described("tag", 1, |tag| char::from(tag as u8).into())?;
                walker.items(grammar::element_value(tag as u8)?).map(|()| String::new())
            }),
            Item::TypeTarget => {
                let target_type = self.described("target_type", 1, |code| format!("{code:#04x}"))?;
                self.items(grammar::type_target(target_type as u8)?)
            }
        }
    }

    fn table(&mut self, name: &str, count_bytes: usize, row: impl Fn(&mut Self, usize) -> Option<()>) -> Option<()> {
        self.group(name, |walker| {
            let count = walker.number("count", count_bytes)?;
            (0..count).try_for_each(|index| row(walker, index)).map(|()| format!("×{count}"))
        })
    }

    fn attribute(&mut self) -> Option<()> {
        let index = self.file.bytes().get(self.position..)?.first_chunk().copied().map(u16::from_be_bytes)?;
        let name = constant_text(self.file, index);
        let contents = grammar::attribute(&name);
        self.group(name, |walker| {
            walker.pool("attribute_name_index")?;
            let length = walker.number("attribute_length", 4)?;
            let end = Some(walker.position + length).filter(|&end| end <= walker.limit)?;
            let outer = std::mem::replace(&mut walker.limit, end);
            // Whatever is malformed within stays within.
            walker.items(contents);
            if walker.position < end {
                walker.take("info", end - walker.position, |bytes| format!("{} B", bytes.len()));
            }
            walker.limit = outer;
            Some(Some(summary(&walker.parts[2..])).filter(|text| !text.is_empty()).unwrap_or(format!("{length} B")))
        })
    }

    fn bytecode(&mut self) -> Option<()> {
        let length = self.number("code_length", 4)?;
        let (file, start) = (self.file, self.position);
        let code = file.bytes()[..self.limit].get(start..start + length)?;
        self.group("code", |walker| {
            for listed in Listed::all(file, code) {
                let value = if listed.pool.is_some() { listed.constant.unwrap_or_default() } else { listed.operands };
                walker
                    .take(&format!("{}: {}", listed.bci, listed.op), (listed.next - listed.bci) as usize, |_| value)?;
                walker.parts.last_mut()?.pool = listed.pool;
            }
            walker.position = start + length;
            Some(format!("×{}", walker.parts.len()))
        })
    }

    fn stack_map_frame(&mut self) -> Option<String> {
        let frame_type = self.number("frame_type", 1)?;
        if frame_type >= 247 {
            self.number("offset_delta", 2)?;
        }
        let kind = match frame_type {
            0..=63 | 251 => "same",
            64..=127 | 247 => self.verification_type().map(|()| "same_locals_1_stack_item")?,
            248..=250 => "chop",
            252..=254 => (251..frame_type).try_for_each(|_| self.verification_type()).map(|()| "append")?,
            255 => {
                self.table("locals", 2, |walker, _| walker.verification_type())?;
                self.table("stack", 2, |walker, _| walker.verification_type()).map(|()| "full_frame")?
            }
            _ => return None,
        };
        Some(kind.into())
    }

    fn verification_type(&mut self) -> Option<()> {
        let name = |tag: usize| grammar::VERIFICATION_TYPES.get(tag).copied();
        match name(self.described("type", 1, |tag| name(tag).unwrap_or("?").into())?)? {
            "object" => self.pool("cpool_index").map(drop),
            "uninitialized" => self.number("offset", 2).map(drop),
            _ => Some(()),
        }
    }
}

/// What to show beside a folded part: its flags and constants if it has any, or else its numbers by name.
fn summary(parts: &[Part]) -> String {
    let filled = || parts.iter().filter(|part| !part.value.is_empty());
    let is_telling = |part: &&Part| part.pool.is_some() || part.name.ends_with("flags") || part.name == "element_value";
    let word = |part: &Part| match part.name.ends_with("flags") {
        true => part.value.split('(').next().unwrap_or_default().trim_end().to_owned(),
        false => part.value.clone(),
    };
    let mut words: Vec<_> = filled().filter(is_telling).map(word).filter(|word| !word.is_empty()).collect();
    if words.is_empty() {
        words = filled().take(3).map(|part| format!("{} {}", part.name, part.value)).collect();
    }
    words.join("  ")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `class A {}` with one attribute.
    fn class_with(name: &str, contents: &[u8]) -> Vec<u8> {
        let utf8 = |text: &str| [&[1, 0, text.len() as u8], text.as_bytes()].concat();
        let pool = [utf8("A"), vec![7, 0, 1], utf8("java/lang/Object"), vec![7, 0, 3], utf8(name)].concat();
        let body = [0, 0x21, 0, 2, 0, 4, 0, 0, 0, 0, 0, 0, 0, 1, 0, 5];
        let length = (contents.len() as u32).to_be_bytes();
        [&[0xca, 0xfe, 0xba, 0xbe, 0, 0, 0, 61, 0, 6][..], &pool, &body, &length, contents].concat()
    }

    /// Checks that the leaves cover the bytes from `start` on in order, and returns where they end.
    fn tiled_end(parts: &[Part], start: usize) -> usize {
        parts.iter().fold(start, |position, part| {
            assert_eq!(part.start, position, "{}", part.name);
            if part.parts.is_empty() || part.name == "code" { part.end } else { tiled_end(&part.parts, position) }
        })
    }

    fn assert_tiled(bytes: &[u8]) {
        assert_eq!(tiled_end(&parts(&ClassFile::parse(bytes).unwrap()), 0), bytes.len());
    }

    #[test]
    fn every_byte_belongs_to_one_part_whatever_an_attribute_holds() {
        let names = ["Code", "StackMapTable", "RuntimeVisibleTypeAnnotations", "AnnotationDefault", "Module", "Other"];
        let mut seed = 1_u32;
        for name in names.into_iter().cycle().take(3000) {
            let mut byte = |_| {
                seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
                [0, 0, 0, 1, 2, b'[', b'@', (seed >> 8) as u8][seed as usize >> 29]
            };
            assert_tiled(&class_with(name, &(0..40).map(&mut byte).collect::<Vec<_>>()));
        }
    }

    #[test]
    fn endless_nesting_is_cut_short() {
        assert_tiled(&class_with("AnnotationDefault", &[b'[', 0, 1].repeat(100_000)));
    }
}

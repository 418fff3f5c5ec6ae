//! Annotations (JVMS 4.7.16). The VM needs only their types; the class library parses the rest.

use crate::reader::{Reader, Truncated};
use crate::{Attributes, Utf8};

/// Bounds the recursion, far above anything that a compiler emits.
const MAX_NESTING: u32 = 64;

impl<'c, 'a> Attributes<'c, 'a> {
    /// The descriptors of the run-time visible annotations, such as `Ljava/lang/Deprecated;`.
    pub fn annotation_types(&self) -> impl Iterator<Item = Utf8<'a>> + use<'c, 'a> {
        let pool = self.pool;
        let read = move |reader: &mut Reader<'a>| pool.utf8(read_annotation(reader, 0).ok()?);
        self.items("RuntimeVisibleAnnotations", read).into_iter().flatten()
    }
}

/// Steps over an annotation and returns its `type_index`.
fn read_annotation(reader: &mut Reader<'_>, nesting: u32) -> Result<u16, Truncated> {
    let type_index = reader.u16()?;
    for _ in 0..reader.u16()? {
        let _element_name = reader.u16()?;
        skip_element_value(reader, nesting)?;
    }
    Ok(type_index)
}

fn skip_element_value(reader: &mut Reader<'_>, nesting: u32) -> Result<(), Truncated> {
    if nesting == MAX_NESTING {
        return Err(Truncated);
    }
    match reader.u8()? {
        b'@' => read_annotation(reader, nesting + 1).map(drop),
        b'[' => (0..reader.u16()?).try_for_each(|_| skip_element_value(reader, nesting + 1)),
        b'e' => reader.take(4).map(drop),
        _ => reader.take(2).map(drop),
    }
}

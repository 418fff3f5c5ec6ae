//! The `StackMapTable` attribute (JVMS 4.7.4), expanded into whole frames.

use siphon_classfile::{Bci, Instruction, Reader, Truncated};

use super::{Fault, Result, Type, Verifier};
use crate::error::check_size;

const FULL_FRAME: u8 = 255;

/// A run of [`StackMaps::types`].
#[derive(Clone, Copy, Default)]
pub(super) struct Run {
    start: usize,
    pub length: usize,
}

/// A declared frame. The locals that it leaves out are unusable.
#[derive(Clone, Copy, Default)]
pub(super) struct StackMap {
    pub bci: Bci,
    pub locals: Run,
    pub stack: Run,
    pub is_this_uninitialized: bool,
}

#[derive(Default)]
pub(super) struct StackMaps {
    /// In order of `bci`.
    pub frames: Vec<StackMap>,
    types: Vec<Type>,
}

impl StackMaps {
    pub fn at(&self, bci: Bci) -> Option<StackMap> {
        self.frames.binary_search_by_key(&bci, |frame| frame.bci).ok().map(|index| self.frames[index])
    }

    pub fn types(&self, run: Run) -> &[Type] {
        &self.types[run.start..][..run.length]
    }
}

fn malformed(message: &'static str) -> Box<Fault> {
    Box::new(Fault::StackMapFormat(message))
}

fn bad_size() -> Box<Fault> {
    Fault::format("StackMapTable format error: bad type array size")
}

impl From<Truncated> for Box<Fault> {
    fn from(_: Truncated) -> Self {
        malformed("access beyond the end of attribute")
    }
}

impl Verifier<'_, '_> {
    /// Reads the table of a method whose first frame is the current one.
    pub(super) fn read_stack_maps(&mut self, argument_slots: usize) -> Result {
        self.stack_maps.frames.clear();
        let Some(data) = self.code.attributes(self.class).get("StackMapTable") else { return Ok(()) };
        self.stack_maps.types.clear();
        self.stack_maps.types.extend_from_slice(&self.frame.locals[..argument_slots]);
        let reader = &mut Reader(data);
        let mut locals = Run { start: 0, length: argument_slots };
        let mut earliest = 0;
        let count = reader.u16()?;
        for _ in 0..count {
            let is_full = reader.0.first() == Some(&FULL_FRAME);
            let (delta, stack) = self.read_frame(reader, &mut locals)?;
            let bci = earliest + Bci::from(delta);
            if bci as usize == self.code.bytecode.len() || !self.is_boundary(bci) {
                return Err(Fault::verify("StackMapTable error: bad offset"));
            }
            let maps = &mut self.stack_maps;
            // JVMS 4.10.1.4 looks only at the locals, but HotSpot also heeds the one operand of a short frame.
            let has_this = |run| maps.types(run).contains(&Type::UninitializedThis);
            let is_this_uninitialized = has_this(locals) || !is_full && has_this(stack);
            maps.frames.push(StackMap { bci, locals, stack, is_this_uninitialized });
            check_size(1, maps.types.len()).map_err(Fault::verify)?;
            earliest = bci + 1;
        }
        if reader.0.is_empty() || count == 0 { Ok(()) } else { Err(malformed("wrong attribute size")) }
    }

    /// Updates `locals`, and gives the frame's offset delta and stack.
    fn read_frame(&mut self, reader: &mut Reader<'_>, locals: &mut Run) -> Result<(u16, Run)> {
        let (max_locals, max_stack) = (self.code.max_locals, self.code.max_stack);
        let frame_type = u16::from(reader.u8()?);
        let delta = if frame_type < 128 { frame_type % 64 } else { reader.u16()? };
        let stack_count = match frame_type {
            0..64 | 251 => 0,
            64..128 | 247 => 1,
            128..247 => return Err(malformed("reserved frame type")),
            248..251 => {
                for _ in frame_type..251 {
                    let last = self.stack_maps.types(*locals).last().ok_or_else(bad_size)?;
                    locals.length -= if *last == Type::SecondHalf { 2 } else { 1 };
                }
                0
            }
            252..255 => {
                *locals = self.read_types(reader, *locals, frame_type - 251, max_locals)?;
                0
            }
            _ => {
                let count = reader.u16()?;
                *locals = self.read_types(reader, Run::default(), count, max_locals)?;
                reader.u16()?
            }
        };
        Ok((delta, self.read_types(reader, Run::default(), stack_count, max_stack)?))
    }

    /// Makes a run of `prefix` and `count` more types, in at most `limit` slots.
    fn read_types(&mut self, reader: &mut Reader<'_>, prefix: Run, count: u16, limit: u16) -> Result<Run> {
        let start = self.stack_maps.types.len();
        self.stack_maps.types.extend_from_within(prefix.start..prefix.start + prefix.length);
        for _ in 0..count {
            let ty = self.read_type(reader)?;
            self.stack_maps.types.extend(ty.slots());
        }
        let length = self.stack_maps.types.len() - start;
        if length <= limit.into() { Ok(Run { start, length }) } else { Err(bad_size()) }
    }

    fn read_type(&mut self, reader: &mut Reader<'_>) -> Result<Type> {
        Ok(match reader.u8()? {
            0 => Type::Top,
            1 => Type::Int,
            2 => Type::Float,
            3 => Type::Double,
            4 => Type::Long,
            5 => Type::Null,
            6 => Type::UninitializedThis,
            7 => self.class_operand(reader.u16()?).map_err(|_| malformed("bad class index"))?,
            8 => {
                let bci = reader.u16()?;
                let is_new =
                    matches!(Instruction::decode(self.code.bytecode, bci.into()), Ok((Instruction::New(_), _)));
                if !is_new || !self.is_boundary(bci.into()) {
                    return Err(Fault::format("StackMapTable format error: bad offset for Uninitialized"));
                }
                Type::Uninitialized(bci)
            }
            _ => return Err(malformed("bad verification type")),
        })
    }
}

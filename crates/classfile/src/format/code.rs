//! The tables of a `Code` attribute (JVMS 4.7.3, 4.7.12 to 4.7.14).

use smallvec::SmallVec;

use super::{Checker, Result, require};
use crate::reader::{Reader, Table};
use crate::{Bci, Code, Utf8, version};

/// What identifies a row of a local variable table: start, length, name and slot.
type Variable = [u16; 4];
type Variables = SmallVec<[Variable; 16]>;

/// The rows of an attribute that is one table and nothing more.
pub(super) fn exact_table<const N: usize>(data: &[u8]) -> Option<Table<'_, N>> {
    let mut reader = Reader(data);
    reader.table().ok().filter(|_| reader.0.is_empty())
}

impl<'a> Checker<'_, 'a> {
    pub(super) fn check_code(&self, code: &Code<'a>) -> Result {
        let length = code.bytecode.len() as Bci;
        for row in code.exception_table() {
            require!(self, row.start < row.end && row.end <= length, "Illegal exception table range");
            require!(self, row.handler < length, "Illegal exception table handler");
            let is_type = row.catch_type == 0 || self.is_class(row.catch_type);
            require!(self, is_type, "Catch type in exception table has bad constant type");
        }
        let (mut variables, mut generic_variables, mut has_stack_maps) = (Variables::new(), Variables::new(), false);
        for attribute in code.attributes(self.class) {
            let (name, data) = (attribute.name, attribute.data);
            match name.0 {
                b"LineNumberTable" => {
                    let rows = exact_table(data);
                    let mut rows = rows.ok_or_else(|| self.error("LineNumberTable attribute has wrong length"))?;
                    require!(self, rows.all(|[start, _]| Bci::from(start) < length), "Invalid pc in LineNumberTable");
                }
                b"LocalVariableTable" => self.check_variables(code, name, data, &mut variables)?,
                b"LocalVariableTypeTable" if self.since(version::JAVA_5) => {
                    self.check_variables(code, name, data, &mut generic_variables)?;
                }
                b"StackMapTable" if self.since(version::JAVA_6) => {
                    require!(self, !std::mem::replace(&mut has_stack_maps, true), "Multiple StackMapTable attributes");
                }
                _ => {}
            }
        }
        if variables.is_empty() || !self.since(version::JAVA_5) {
            return Ok(());
        }
        self.check_distinct_variables("LocalVariableTable", &mut variables)?;
        if let Some(stray) = generic_variables.iter().find(|generic| variables.binary_search(generic).is_err()) {
            let (name, class) = (self.variable_name(stray), self.label);
            return Err(format!("LVTT entry for '{name}' in class file {class} does not match any LVT entry"));
        }
        self.check_distinct_variables("LocalVariableTypeTable", &mut generic_variables)
    }

    fn variable_name(&self, &[_, _, name, _]: &Variable) -> Utf8<'a> {
        self.class.pool.utf8(name).unwrap_or_default()
    }

    /// Leaves them sorted.
    fn check_distinct_variables(&self, table: &str, variables: &mut [Variable]) -> Result {
        variables.sort_unstable();
        variables.array_windows().find(|[a, b]| a == b).map_or(Ok(()), |[repeated, _]| {
            Err(self.error(format_args!("Duplicated {table} attribute entry for '{}'", self.variable_name(repeated))))
        })
    }

    fn check_variables(&self, code: &Code<'_>, table: Utf8<'_>, data: &[u8], seen: &mut Variables) -> Result {
        let rows = exact_table(data).ok_or_else(|| self.error(format_args!("{table} has wrong length")))?;
        let string = |role: &str, index: u16| {
            let text = self.class.pool.utf8(index);
            text.ok_or_else(|| self.error(format_args!("{role} index {index} in {table} has bad constant type")))
        };
        for [start, length, name_index, descriptor_index, slot] in rows {
            require!(self, usize::from(start) < code.bytecode.len(), "Invalid start_pc {start} in {table}");
            let end = usize::from(start) + usize::from(length);
            require!(self, end <= code.bytecode.len(), "Invalid length {length} in {table}");
            let (name, descriptor) = (string("Name", name_index)?, string("Signature", descriptor_index)?);
            let mut last_slot = usize::from(slot);
            if table == "LocalVariableTable" {
                self.check_field_signature(name, descriptor)?;
                last_slot += usize::from(descriptor == "J" || descriptor == "D");
            } else {
                self.check_field_name(name)?;
            }
            require!(self, last_slot < code.max_locals.into(), "Invalid index {slot} in {table}");
            seen.push([start, length, name_index, slot]);
        }
        Ok(())
    }
}

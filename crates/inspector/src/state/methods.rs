//! A method's code and tables, defined when a frame first runs it.

use serde_json::{Value, json};
use siphon_classfile::{ExceptionHandler, LocalVariable};
use siphon_method_area::Method;

use super::names::{method_title, simple_type};
use super::{Reading, source_name};
use crate::class_file::{Listed, constant_text};

impl Reading<'_> {
    /// Defines the method, and returns its number.
    pub(super) fn method(&mut self, method: &'static Method) -> u32 {
        let id = self.capture.methods.of(method);
        if !self.capture.differences.lacks("methods", id) {
            return id;
        }
        let (class, is_followed) = (method.class(), self.capture.follows(method));
        let (ty, file) = (self.ty(class), class.class_file());
        let source = source_name(class);
        if let Some(name) = source.as_ref().filter(|_| is_followed)
            && let Some(text) = self.capture.sources.take(class, name)
        {
            self.capture.differences.define("sources", name, text.into());
        }
        let mut record = json!({
            "type": ty,
            "title": method_title(method),
            "signature": method.to_string(),
            "static": method.is_static(),
            "followed": is_followed,
            "source": source,
        });
        if let Some(code) = method.code() {
            let listed = Listed::all(file, code.bytecode).map(|mut listed| {
                listed.line = code.line_number(file, listed.bci);
                listed
            });
            let variable = |v: LocalVariable| {
                let (name, ty) = (v.name.to_string(), simple_type(v.descriptor));
                json!({ "slot": v.slot, "start": v.start, "end": v.end, "name": name, "type": ty })
            };
            let handler = |row: ExceptionHandler| {
                let caught = constant_text(file, row.catch_type);
                json!({ "start": row.start, "end": row.end, "handler": row.handler, "catches": caught })
            };
            record["maxStack"] = code.max_stack.into();
            record["code"] = json!(listed.collect::<Vec<_>>());
            record["variables"] = code.local_variables(file).map(variable).collect::<Value>();
            record["handlers"] = code.exception_table().map(handler).collect::<Value>();
        }
        self.capture.differences.define("methods", id, record);
        id
    }
}

//! The objects nearest to the frames, breadth first.

use std::fmt::Write;
use std::sync::atomic::Ordering::Relaxed;

use serde_json::{Value, json};
use siphon_layout::object::{AGE_SHIFT, CONTENDED, HASH_SHIFT, LOCKED, MAX_AGE, array_base};
use siphon_method_area::{Class, Field};
use siphon_runtime::jdk::{CLASS, CLASS_LOADER, MODULE, THREAD};
use siphon_runtime::{Raw, vm};

use super::differences::fingerprint;
use super::names::{field_type, full_name, simple_name, string_prefix};
use super::{Datum, Reading};
use crate::selection::is_application;

/// How many of the library's objects in a row to follow: enough to get through a `HashMap`.
pub const LIBRARY_DEPTH: u8 = 3;
/// How many objects' references to follow.
const OBJECT_BUDGET: usize = 48;
const ELEMENTS_SHOWN: usize = 16;
const FREED_SHOWN: usize = 16;
const BYTES_SHOWN: usize = 256;
const STRING_UNITS: usize = 200;

/// The instance fields of `class`, inherited ones included, in the order of their offsets.
pub fn layout(class: &'static Class) -> Vec<&'static Field> {
    let mut fields: Vec<_> = class.ancestry().flat_map(Class::fields).filter(|field| !field.is_static()).collect();
    fields.sort_by_key(|field| field.offset());
    fields
}

fn contents(object: Raw<'_>) -> Vec<Datum<'_>> {
    if object.class().is_array() {
        (0..object.length().min(ELEMENTS_SHOWN)).map(|index| Datum::of_element(object, index)).collect()
    } else {
        layout(object.class()).into_iter().map(|field| Datum::of_field(object, field)).collect()
    }
}

/// Whether half the JDK is reachable from such an object.
fn is_plumbing(class: &Class) -> bool {
    [&CLASS, &CLASS_LOADER, &MODULE, &THREAD].iter().any(|known| known.is_supertype_of(class))
        || class.name() == "java/io/PrintStream"
}

impl<'a> Reading<'a> {
    /// Encodes a reference, and sees to it that the state describes the object. With `reach`, it describes what that
    /// refers to as well.
    pub(super) fn mention(&mut self, object: Raw<'a>, reach: Option<u8>) -> String {
        self.queue.push_back((object, reach));
        Datum::Reference(Some(object)).encode(&mut self.capture.identities)
    }

    pub(super) fn encode(&mut self, data: Vec<Datum<'a>>) -> Value {
        data.into_iter().map(|datum| datum.encode(&mut self.capture.identities)).collect()
    }

    /// Describes the objects mentioned so far, those being watched, and what the budget allows of the rest.
    pub(super) fn objects(&mut self) {
        let (capture, world) = (&*self.capture, self.world);
        let watched: Vec<_> =
            capture.watched.objects.iter().filter_map(|&id| capture.identities.object(world, id)).collect();
        for object in watched {
            self.queue.extend(contents(object).into_iter().filter_map(Datum::object).map(|child| (child, None)));
            self.queue.push_back((object, None));
        }
        let mut followed = rustc_hash::FxHashSet::default();
        while let Some((object, reach)) = self.queue.pop_front() {
            let class = object.class();
            if self.described.insert(object.address()) {
                self.object(object);
            }
            let onward = match reach {
                Some(_) if is_application(class.element()) => Some(LIBRARY_DEPTH),
                Some(reach) if !is_plumbing(class) => reach.checked_sub(1),
                _ => None,
            };
            if onward.is_some() && followed.len() < OBJECT_BUDGET && followed.insert(object.address()) {
                self.queue.extend(contents(object).into_iter().filter_map(Datum::object).map(|child| (child, onward)));
            }
        }
    }

    fn object(&mut self, object: Raw<'a>) {
        let class = object.class();
        if is_application(class) {
            self.classes_in_use.push(class);
        }
        let shown = if class.is_array() { object.size().min(BYTES_SHOWN) } else { object.size() };
        // SAFETY: these are the object's own bytes, and the world is stopped.
        let bytes = unsafe { std::slice::from_raw_parts(object.address() as *const u8, shown) };
        let key = ("objects", self.capture.identities.of(object), None);
        let inputs = fingerprint((bytes, self.capture.identities.collections));
        if self.capture.differences.keep(key, inputs) {
            return;
        }
        if is_application(class) && !self.capture.lately_shown.iter().any(|&(id, _)| id == key.1) {
            let shown = (key.1, self.ty(class));
            self.capture.lately_shown.push_front(shown);
            self.capture.lately_shown.truncate(FREED_SHOWN);
        }
        let mark = object.mark().load(Relaxed);
        let record = json!({
            "type": self.ty(class),
            "address": object.address(),
            "size": object.size(),
            "space": vm().heap.space_of(object.address()),
            "locked": mark & LOCKED != 0,
            "contended": mark & CONTENDED != 0,
            "age": mark >> AGE_SHIFT & MAX_AGE,
            "hash": mark >> HASH_SHIFT,
            "length": class.is_array().then(|| object.length()),
            "text": string_prefix(object, STRING_UNITS),
            "mirrors": (class == CLASS.get()).then(|| self.ty(object.as_class())),
            "values": self.encode(contents(object)),
            "bytes": bytes.iter().fold(String::new(), |mut hex, byte| { _ = write!(hex, "{byte:02x}"); hex }),
        });
        self.capture.differences.put(key, inputs, record);
    }

    /// Defines the class as far as its instances need, and returns its number.
    pub(super) fn ty(&mut self, class: &'static Class) -> u32 {
        let id = self.capture.classes.of(class);
        if self.capture.differences.lacks("types", id) {
            let field = |field: &Field| {
                json!({
                    "name": field.name().to_string(),
                    "type": field_type(field),
                    "owner": simple_name(field.class()),
                    "offset": field.offset(),
                    "size": field.ty().size(),
                })
            };
            let shift = class.header().element_shift;
            let record = json!({
                "name": full_name(class),
                "address": class.address(),
                "application": is_application(class.element()),
                "fields": layout(class).into_iter().map(field).collect::<Value>(),
                "elements": class.is_array().then(|| json!({ "offset": array_base(shift), "size": 1 << shift })),
            });
            self.capture.differences.define("types", id, record);
        }
        id
    }
}

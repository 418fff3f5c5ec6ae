//! The classes, threads, roots and objects of a stopped VM, as HPROF. An object's identifier is its address.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{self, BufWriter};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use siphon_classfile::BasicType;
use siphon_heap::Kind;
use siphon_method_area::{Class, Field};
use siphon_runtime::jdk::{CLASS, CLASS_PROTECTION_DOMAIN};
use siphon_runtime::objects::{load_bits, load_reference};
use siphon_runtime::thread::World;
use siphon_runtime::{Cx, Raw, vm};

use super::hprof::{Bytes, Entry, ID_BYTES, Record, describe};
use super::live::Live;

type Writer = super::hprof::Writer<BufWriter<File>>;

/// The serial number of the trace without frames. Each thread and its trace share one of the numbers after it.
const EMPTY_TRACE: usize = 1;
const NO_FRAME: usize = u32::MAX as usize;
const NATIVE_LINE: i32 = -3;
const UNKNOWN_LINE: i32 = -1;

/// What to do if the file exists.
#[derive(Clone, Copy, PartialEq)]
pub enum Existing {
    Keep,
    Overwrite,
}

/// Returns the size of the file. Only its owner may read it, since it holds all of the program's secrets.
pub fn dump_heap(cx: &mut Cx, path: &Path, only_live: bool, existing: Existing) -> io::Result<u64> {
    let mut options = File::options();
    options.write(true).create(true).truncate(true).create_new(existing == Existing::Keep).mode(0o600);
    let file = cx.blocked(|| options.open(path))?;
    if only_live {
        cx.collect(Kind::Full);
    }
    let out = Writer::new(BufWriter::with_capacity(1 << 16, file.try_clone()?))?;
    cx.stop_the_world(|world| Dump::new(world, out).write())?;
    Ok(file.metadata()?.len())
}

fn id_of(class: &Class) -> usize {
    class.mirror_slot().get()
}

fn own_instance_fields(class: &Class) -> impl Iterator<Item = &'static Field> + use<> {
    class.fields().iter().filter(|field| !field.is_static())
}

/// An instance's fields in the order of the file, and the bytes that they take there.
struct Shape {
    fields: Vec<&'static Field>,
    bytes: usize,
}

impl Shape {
    fn of(class: &'static Class) -> Shape {
        let fields: Vec<_> = class.ancestry().flat_map(own_instance_fields).collect();
        Shape { bytes: fields.iter().map(|field| describe(field.ty()).1).sum(), fields }
    }
}

struct Dump<'a> {
    world: &'a World<'a>,
    out: Writer,
    /// A class's serial number is its position plus one.
    classes: Vec<&'static Class>,
    shapes: HashMap<u32, Shape>,
}

impl<'a> Dump<'a> {
    fn new(world: &'a World<'a>, out: Writer) -> Dump<'a> {
        // A class that is being defined has no `Class` object yet, and no instances.
        let mut classes = vm().method_area.classes();
        classes.retain(|class| !class.is_primitive() && id_of(class) != 0);
        let shapes = classes.iter().map(|class| (class.address(), Shape::of(class))).collect();
        Dump { world, out, classes, shapes }
    }

    fn write(mut self) -> io::Result<()> {
        self.write_names()?;
        self.write_traces()?;
        self.classes.clone().into_iter().try_for_each(|class| self.write_class(class))?;
        let mut written = Ok(());
        let world = self.world;
        world.for_each_object(|object, _| {
            if written.is_ok() {
                written = self.write_object(object);
            }
        });
        written?;
        self.write_roots()?;
        self.out.finish()
    }

    fn write_names(&mut self) -> io::Result<()> {
        for (serial, class) in (1..).zip(&self.classes) {
            class.fields().iter().try_for_each(|field| self.out.string(field.name().0).map(drop))?;
            hidden_references(class)
                .into_iter()
                .try_for_each(|(name, _)| self.out.string(name.as_bytes()).map(drop))?;
            let name = self.out.string(class.name().0)?;
            self.out
                .record(Record::LoadClass, Bytes::default().u4(serial).id(id_of(class)).u4(EMPTY_TRACE).id(name))?;
        }
        Ok(())
    }

    fn threads(&self) -> impl Iterator<Item = (usize, Live<'a>)> + use<'a> {
        (EMPTY_TRACE + 1..).zip(Live::all(self.world))
    }

    fn write_traces(&mut self) -> io::Result<()> {
        self.out.record(Record::Trace, Bytes::default().u4(EMPTY_TRACE).u4(0).u4(0))?;
        let serials: HashMap<u32, usize> = self.classes.iter().map(|class| class.address()).zip(1..).collect();
        let mut frames = 0;
        for (serial, live) in self.threads() {
            let before = frames;
            for activation in self.world.frames(live.thread).activations() {
                let (method, class) = (activation.method, activation.method.class());
                let file = class.class_file().source_file().unwrap_or("Unknown Source".into());
                let line = activation.pc().map(|pc| method.line_number(pc).map_or(UNKNOWN_LINE, i32::from));
                frames += 1;
                let mut frame = Bytes::default();
                frame.id(frames);
                for text in [method.name(), method.descriptor(), file] {
                    frame.id(self.out.string(text.0)?);
                }
                frame.u4(serials.get(&class.address()).copied().unwrap_or(0)).u4(line.unwrap_or(NATIVE_LINE) as usize);
                self.out.record(Record::Frame, &frame)?;
            }
            let mut trace = Bytes::default();
            trace.u4(serial).u4(serial).u4(frames - before);
            (before + 1..=frames).for_each(|frame| _ = trace.id(frame));
            self.out.record(Record::Trace, &trace)?;
        }
        Ok(())
    }

    fn write_class(&mut self, class: &'static Class) -> io::Result<()> {
        let mut statics = Vec::new();
        for field in class.fields().iter().filter(|field| field.is_static()) {
            // SAFETY: a class variable's offset is its address.
            statics
                .push((self.out.string(field.name().0)?, field.ty(), unsafe { load_bits(field.offset(), field.ty()) }));
        }
        for (name, object) in hidden_references(class) {
            statics.push((self.out.string(name.as_bytes())?, BasicType::Reference, object as u64));
        }
        statics.truncate(u16::MAX.into());
        let fields = own_instance_fields(class).map(|field| Ok((self.out.string(field.name().0)?, field.ty())));
        let fields = fields.collect::<io::Result<Vec<_>>>()?;
        let domain = self.world.load(class.mirror_slot()).and_then(|mirror| mirror.reference(&CLASS_PROTECTION_DOMAIN));
        let (signers, reserved, constants) = (0, 0, 0);
        let entry = self.out.entry(Entry::Class, id_of(class))?.u4(EMPTY_TRACE);
        entry.id(class.superclass().map_or(0, id_of)).id(class.loader().object().map_or(0, |slot| slot.get()));
        entry.id(signers).id(Raw::address_of(domain)).id(reserved).id(reserved);
        entry.u4(self.shapes[&class.address()].bytes).u2(constants).u2(statics.len());
        for (name, ty, value) in statics {
            let (code, size) = describe(ty);
            entry.id(name).u1(code).number(value, size);
        }
        entry.u2(fields.len());
        fields.into_iter().for_each(|(name, ty)| _ = entry.id(name).u1(describe(ty).0));
        Ok(())
    }

    fn write_object(&mut self, object: Raw) -> io::Result<()> {
        let class = object.class();
        let Some(shape) = self.shapes.get(&class.address()) else { return Ok(()) };
        if let Some(ty) = class.element_type() {
            return self.write_array(object, ty);
        }
        // The entry of a class stands for its `Class` object.
        if class == CLASS.get() && !primitive_mirrors().any(|mirror| mirror == object.address()) {
            return Ok(());
        }
        let entry = self.out.entry(Entry::Instance, object.address())?;
        entry.u4(EMPTY_TRACE).id(id_of(class)).u4(shape.bytes);
        for field in &shape.fields {
            // SAFETY: the object has this field.
            entry.number(unsafe { load_bits(object.address() + field.offset(), field.ty()) }, describe(field.ty()).1);
        }
        Ok(())
    }

    /// The format cuts short an array that would take more than 4 GB.
    fn write_array(&mut self, array: Raw, ty: BasicType) -> io::Result<()> {
        let (code, size) = describe(ty);
        let length = array.length().min(Writer::capacity(size));
        if ty == BasicType::Reference {
            self.out.entry(Entry::ObjectArray, array.address())?.u4(EMPTY_TRACE).u4(length).id(id_of(array.class()));
        } else {
            self.out.entry(Entry::PrimitiveArray, array.address())?.u4(EMPTY_TRACE).u4(length).u1(code);
        }
        let (data, shift) = (array.data().addr(), array.class().header().element_shift);
        // SAFETY: the array has these elements.
        self.out.values((0..length).map(|index| unsafe { load_bits(data + (index << shift), ty) }), size)
    }

    fn write_roots(&mut self) -> io::Result<()> {
        for (serial, Live { thread, object }) in self.threads() {
            self.out.entry(Entry::ThreadRoot, object.address())?.u4(serial).u4(serial);
            let mut depth = 0;
            for frame in self.world.frames(thread) {
                // The references of a compiled frame are put down to the method that the others were inlined into.
                frame.visit_positions(|_, _| depth += 1);
                let mut objects = Vec::new();
                // SAFETY: the slot is one of a stopped frame's.
                frame.visit_references(&mut |slot| objects.push(unsafe { slot.read() }));
                for object in objects.into_iter().filter(|&object| object != 0) {
                    self.out.entry(Entry::FrameRoot, object)?.u4(serial).u4(depth - 1);
                }
            }
            for object in self.world.local_references(thread).chain(self.world.current_thread(thread)) {
                self.out.entry(Entry::JniLocalRoot, object.address())?.u4(serial).u4(NO_FRAME);
            }
            self.world
                .locks(thread)
                .try_for_each(|lock| self.out.entry(Entry::MonitorRoot, lock.address()).map(drop))?;
        }
        for class in self.classes.iter().filter(|class| class.loader().is_boot()) {
            self.out.entry(Entry::StickyClassRoot, id_of(class))?;
        }
        // A class variable is a root slot too, but readers should find its object by way of its class.
        let fields = self.classes.iter().flat_map(|class| class.fields());
        let in_classes: HashSet<_> = fields.filter_map(Field::root_slot).collect();
        for slot in vm().heap.strong_roots().filter(|slot| slot.get() != 0 && !in_classes.contains(slot)) {
            self.out.entry(Entry::JniGlobalRoot, slot.get())?.number(0, ID_BYTES);
        }
        Ok(())
    }
}

fn primitive_mirrors() -> impl Iterator<Item = usize> {
    BasicType::PRIMITIVES_AND_VOID.into_iter().map(|ty| id_of(vm().method_area.primitive(ty)))
}

/// What a class's `Class` object refers to. The format has no place for it but among the class variables.
fn hidden_references(class: &Class) -> Vec<(String, usize)> {
    let fields = own_instance_fields(CLASS.get()).filter(|field| field.ty() == BasicType::Reference);
    // SAFETY: the `Class` object has this field, and nothing collects during a dump.
    let value = |field: &Field| unsafe { load_reference(id_of(class) + field.offset()) };
    fields.filter(|field| value(field) != 0).map(|field| (format!("<{}>", field.name()), value(field))).collect()
}

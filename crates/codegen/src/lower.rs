//! Walks the graph in order and writes Cranelift's instructions.

use cranelift_codegen::binemit::Reloc;
use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::entity::EntityRef;
use cranelift_codegen::ir::{self, InstBuilder, types};
use cranelift_codegen::{CompiledCode, FinalizedMachExceptionHandler, FinalizedRelocTarget};
use rustc_hash::FxHashMap;
use siphon_layout::object::REFERENCE_SHIFT;
use siphon_optimizer::{BlockId, Graph, Op, Reason, StateId, Symbol, Type, Value};

use crate::code::{Code, Relocation, RelocationKind, Stub, Tables, Target};
use crate::control::Edge;
use crate::homes::{Homes, Slots};
use crate::liveness::{Liveness, visit_uses};
use crate::{Entry, Error, MAX_FRAME_BYTES, arch};

/// No access faults: the graph has checked them all.
pub const FLAGS: ir::MemFlagsData = ir::MemFlagsData::new().with_notrap();

pub fn machine_type(ty: Type) -> ir::Type {
    match ty {
        Type::Int => types::I32,
        Type::Long | Type::Ref => types::I64,
        Type::Float => types::F32,
        Type::Double => types::F64,
        Type::Void => types::INVALID,
    }
}

pub struct Lowering<'a> {
    pub graph: &'a Graph,
    pub cursor: FuncCursor<'a>,
    pub liveness: Liveness,
    pub rank: Vec<u32>,
    /// The block and the index of the instruction being lowered.
    pub position: (BlockId, usize),
    pub is_cold: bool,
    /// For each value, the last block so far that uses it, and the index of its last user there.
    pub last_use: Vec<(BlockId, u32)>,
    pub homes: Homes,
    pub slots: Slots,
    pub slot_area: ir::StackSlot,
    /// The way out that the last guard made, good until the next safepoint.
    pub exit: Option<(StateId, Reason, ir::Block)>,
    /// The edges into each block that has yet to be lowered.
    pub edges: Vec<Vec<Edge>>,
    /// For each loop header: its block, the homes it expects, and the values that are its parameters.
    pub headers: FxHashMap<BlockId, (ir::Block, Homes, Vec<Value>)>,
    pub tables: Tables,
    pub frame_entries: Vec<Option<u32>>,
    pub targets: Vec<Target>,
    pub globals: FxHashMap<Symbol, ir::GlobalValue>,
    pub stubs: FxHashMap<(Stub, ir::SigRef), ir::FuncRef>,
    pub signatures: FxHashMap<crate::calls::Shape, ir::SigRef>,
}

/// What is left to do once Cranelift has laid out the code.
pub struct Lowered {
    tables: Tables,
    targets: Vec<Target>,
    slot_area: ir::StackSlot,
}

pub fn lower(graph: &Graph, func: &mut ir::Function) -> Lowered {
    let order = graph.order();
    let slot_area = func.create_sized_stack_slot(ir::StackSlotData::new(ir::StackSlotKind::ExplicitSlot, 0, 3));
    let entry = func.dfg.make_block();
    func.layout.append_block(entry);
    let cursor = FuncCursor::new(func).at_bottom(entry);
    let mut lowering = Lowering {
        graph,
        slot_area,
        cursor,
        liveness: Liveness::new(graph, &order),
        rank: graph.ranks(&order),
        position: (Graph::ENTRY, 0),
        is_cold: false,
        last_use: vec![(BlockId::NONE, 0); graph.insts.len()],
        homes: Homes::default(),
        slots: Slots::new(graph.insts.len()),
        exit: None,
        edges: std::iter::repeat_with(Vec::new).take(graph.blocks.len()).collect(),
        headers: FxHashMap::default(),
        tables: Tables::default(),
        frame_entries: vec![None; graph.states.len()],
        targets: Vec::new(),
        globals: FxHashMap::default(),
        stubs: FxHashMap::default(),
        signatures: FxHashMap::default(),
    };
    lowering.receive_parameters(entry);
    for block in order {
        lowering.block(block);
    }
    lowering.cursor.func.sized_stack_slots[slot_area].size = 8 * lowering.slots.count() as u32;
    Lowered { tables: lowering.tables, targets: lowering.targets, slot_area }
}

impl<'a> Lowering<'a> {
    pub fn ins(&mut self) -> ir::InsertBuilder<'_, &mut FuncCursor<'a>> {
        self.cursor.ins()
    }

    /// A block that is cold if `cold` is set or the current block of the graph is.
    pub fn new_block(&mut self, cold: bool) -> ir::Block {
        let func = &mut *self.cursor.func;
        let block = func.dfg.make_block();
        func.layout.append_block(block);
        if cold || self.is_cold {
            func.layout.set_cold(block);
        }
        block
    }

    pub fn current_block(&self) -> ir::Block {
        self.cursor.current_block().expect("the cursor is in a block")
    }

    pub fn type_of(&self, value: ir::Value) -> ir::Type {
        self.cursor.func.dfg.value_type(value)
    }

    pub fn name(&mut self, target: Target) -> ir::ExternalName {
        self.targets.push(target);
        let name = ir::UserExternalName::new(0, self.targets.len() as u32 - 1);
        ir::ExternalName::User(self.cursor.func.declare_imported_user_function(name))
    }

    fn address_of(&mut self, symbol: Symbol) -> ir::Value {
        let global = self.globals.get(&symbol).copied().unwrap_or_else(|| {
            let name = self.name(Target::Symbol(symbol));
            let data = ir::GlobalValueData::Symbol { name, offset: 0.into(), colocated: true, tls: false };
            let global = self.cursor.func.create_global_value(data);
            self.globals.insert(symbol, global);
            global
        });
        self.ins().symbol_value(types::I64, global)
    }

    pub fn thread(&mut self) -> ir::Value {
        self.ins().get_pinned_reg(types::I64)
    }

    pub fn integer(&mut self, ty: ir::Type, value: i64) -> ir::Value {
        let bits = if ty == types::I64 { value } else { value & ((1 << ty.bits()) - 1) };
        self.ins().iconst(ty, bits)
    }

    pub fn constant(&mut self, op: Op, ty: Type) -> ir::Value {
        match (op, ty) {
            (Op::Const(bits), Type::Float) => self.ins().f32const(ir::immediates::Ieee32::with_bits(bits as u32)),
            (Op::Const(bits), Type::Double) => self.ins().f64const(ir::immediates::Ieee64::with_bits(bits as u64)),
            (Op::Const(bits), _) => self.integer(machine_type(ty), bits),
            (Op::Symbol(symbol), _) => self.address_of(symbol),
            (Op::Object(object), _) => {
                let slot = self.address_of(Symbol::Root(object));
                let compressed = self.ins().uload32(FLAGS, slot, 0);
                self.ins().ishl_imm_u(compressed, i64::from(REFERENCE_SHIFT))
            }
            _ => self.thread(),
        }
    }

    fn block(&mut self, block: BlockId) {
        let graph = self.graph;
        visit_uses(graph, block, |value, index| {
            let last = &mut self.last_use[value.index()];
            if last.0 != block {
                *last = (block, index as u32);
            }
        });
        if block != Graph::ENTRY {
            self.enter(block);
        }
        for (index, &value) in graph[block].insts.iter().enumerate() {
            self.position = (block, index);
            if let Some(result) = self.instruction(value) {
                self.homes.define(value, result);
            }
        }
        self.position = (block, graph[block].insts.len());
        self.leave(block);
    }

    fn instruction(&mut self, value: Value) -> Option<ir::Value> {
        let (inst, args) = (self.graph[value], self.graph.args(value));
        match inst.op {
            Op::Unary(op) => return Some(self.unary(op, inst.ty, args[0])),
            Op::Binary(op) => return Some(self.binary(op, args[0], args[1])),
            Op::FusedMultiplyAdd => {
                let [a, b, c] = [0, 1, 2].map(|index| self.get(args[index]));
                return Some(self.ins().fma(a, b, c));
            }
            Op::Select(test) => return Some(self.select(test, args)),
            Op::Load(access) => return Some(self.load(access, args[0], args[1])),
            Op::Atomic(op, access) => return Some(self.atomic(op, access, args)),
            Op::New { bytes } => return Some(self.new_instance(bytes, args[0], inst.state)),
            Op::NewArray(storage) => return Some(self.new_array(storage, args[0], args[1], inst.state)),
            Op::Catch => return Some(self.take_exception()),
            Op::Leaf(leaf) => return self.call_leaf(leaf, inst.ty, args),
            Op::Call | Op::Service(_) => return self.call(value),
            Op::Store { access, barrier } => self.store(access, barrier, args),
            Op::Fence { full } => self.fence(full),
            Op::Guard(test, reason) => self.guard(test, args, inst.state, reason),
            Op::Poll => self.poll(inst.state),
            Op::Barrier { link, barrier, .. } => self.barrier(link, barrier, inst.state),
            Op::Lock => self.lock(args[0], inst.state),
            Op::Unlock => self.unlock(),
            Op::Nop | Op::KeepAlive | Op::Phi | Op::Param(_) => {}
            Op::Const(_) | Op::Symbol(_) | Op::Object(_) | Op::Thread => unreachable!("constants are in no block"),
        }
        None
    }
}

impl Lowered {
    pub fn finish(self, compiled: &CompiledCode, entry: Entry) -> Result<Code, Error> {
        let Lowered { mut tables, targets, slot_area } = self;
        let buffer = &compiled.buffer;
        let layout = buffer.frame_layout().expect("compiled code has a frame layout");
        if layout.frame_to_fp_offset > MAX_FRAME_BYTES {
            return Err(Error::FrameTooLarge);
        }
        tables.frame_bytes = layout.frame_to_fp_offset;
        tables.first_slot = layout.stackslots[slot_area].offset as i32 - layout.frame_to_fp_offset as i32;

        let mut code = Code::default();
        if let Entry::Call { counter } = entry {
            arch::emit_entry(&mut code, counter);
        }
        let start = code.bytes.len() as u32;
        code.bytes.extend_from_slice(buffer.data());
        code.bytes.extend([arch::BREAKPOINT; arch::CALL_BYTES]);
        for reloc in buffer.relocs() {
            let (kind, name) = match (reloc.kind, &reloc.target) {
                (Reloc::X86CallPCRel4, FinalizedRelocTarget::ExternalName(ir::ExternalName::User(name))) => {
                    (RelocationKind::Relative, name)
                }
                (Reloc::Abs8, FinalizedRelocTarget::ExternalName(ir::ExternalName::User(name))) => {
                    (RelocationKind::Absolute, name)
                }
                _ => return Err(Error::Processor(format!("it needs {:?}", reloc.target))),
            };
            let (offset, target, addend) = (start + reloc.offset, targets[name.index()], reloc.addend as i32);
            code.relocations.push(Relocation { offset, kind, target, addend });
        }

        // Each safepoint's call carries the safepoint's number, from one, as its source location.
        let locations = buffer.get_srclocs_sorted();
        let described = std::mem::take(&mut tables.safepoints);
        for call in buffer.call_sites() {
            let location = locations.get(locations.partition_point(|location| location.end < call.ret_addr));
            let location = location.filter(|location| location.start < call.ret_addr && !location.loc.is_default());
            if let Some(location) = location {
                let mut safepoint = described[location.loc.bits() as usize - 1];
                safepoint.offset = start + call.ret_addr;
                if let [FinalizedMachExceptionHandler::Default(pad)] = call.exception_handlers {
                    safepoint.landing_pad = start + pad;
                }
                tables.safepoints.push(safepoint);
            }
        }
        tables.index_safepoints(code.bytes.len() as u32);
        code.tables = tables;
        Ok(code)
    }
}

//! Calls and returns, in the convention of [`siphon_layout::method`].

use std::mem::offset_of;

use cranelift_codegen::cursor::Cursor;
use cranelift_codegen::ir::{self, AbiParam, BlockArg, InstBuilder, types};
use cranelift_codegen::isa::CallConv;
use siphon_layout::method::{MethodHeader, REGISTER_SLOTS};
use siphon_layout::thread::ThreadHeader;
use siphon_optimizer::{Exit, Graph, Leaf, Op, StateId, Type, Value};
use smallvec::SmallVec;

use crate::code::{Resume, Stub, Target};
use crate::homes::Homes;
use crate::lower::{FLAGS, Lowering, machine_type};

/// Cranelift's convention with System V's argument registers and no callee-saved ones.
const JAVA: CallConv = CallConv::Winch;

/// A convention, parameter types and a result type.
pub type Shape = (CallConv, SmallVec<[ir::Type; 6]>, ir::Type);

/// The integer type that carries a value of type `ty` between methods.
fn carrier(ty: Type) -> ir::Type {
    if ty == Type::Void { types::INVALID } else { machine_type(ty).as_int() }
}

fn argument_offset(slot: usize) -> i32 {
    (offset_of!(ThreadHeader, arguments) + 8 * slot) as i32
}

impl Lowering<'_> {
    fn reinterpret(&mut self, value: ir::Value, ty: ir::Type) -> ir::Value {
        if self.type_of(value) == ty { value } else { self.ins().bitcast(ty, ir::MemFlagsData::new(), value) }
    }

    fn carried(&mut self, value: Value) -> ir::Value {
        let register = self.get(value);
        self.reinterpret(register, carrier(self.graph[value].ty))
    }

    pub fn receive_parameters(&mut self, entry: ir::Block) {
        let graph = self.graph;
        let params = graph[Graph::ENTRY].insts.iter().filter_map(|&value| match graph[value].op {
            Op::Param(slot) => Some((value, usize::from(slot))),
            _ => None,
        });
        let mut signature = ir::Signature::new(JAVA);
        signature.params = vec![AbiParam::new(types::I64); 1 + REGISTER_SLOTS];
        for (value, slot) in params.clone().filter(|&(_, slot)| slot < REGISTER_SLOTS) {
            signature.params[1 + slot] = AbiParam::new(carrier(graph[value].ty));
        }
        let returned = graph.blocks.iter().find_map(|block| match block.exit {
            Exit::Return(value) if value.is_some() => Some(AbiParam::new(carrier(graph[value].ty))),
            _ => None,
        });
        signature.returns.extend(returned);
        let dfg = &mut self.cursor.func.dfg;
        let registers: SmallVec<[_; 6]> =
            signature.params.iter().map(|param| dfg.append_block_param(entry, param.value_type)).collect();
        self.cursor.func.signature = signature;
        for (value, slot) in params {
            let ty = machine_type(graph[value].ty);
            let register = match registers.get(1 + slot) {
                Some(&register) => self.reinterpret(register, ty),
                None => {
                    let thread = self.thread();
                    self.ins().load(ty, FLAGS, thread, argument_offset(slot))
                }
            };
            self.homes.define(value, register);
        }
    }

    pub fn return_value(&mut self, value: Value) {
        let result = value.is_some().then(|| self.carried(value));
        self.ins().return_(result.as_slice());
    }

    fn signature(&mut self, convention: CallConv, args: &[ir::Value], result: ir::Type) -> ir::SigRef {
        let shape = (convention, args.iter().map(|&arg| self.type_of(arg)).collect(), result);
        *self.signatures.entry(shape).or_insert_with_key(|(_, params, _)| {
            let mut signature = ir::Signature::new(convention);
            signature.params.extend(params.iter().map(|&ty| AbiParam::new(ty)));
            signature.returns.extend((result != types::INVALID).then(|| AbiParam::new(result)));
            self.cursor.func.import_signature(signature)
        })
    }

    fn stub(&mut self, stub: Stub, signature: ir::SigRef) -> ir::FuncRef {
        self.stubs.get(&(stub, signature)).copied().unwrap_or_else(|| {
            let (name, colocated) = (self.name(Target::Stub(stub)), !matches!(stub, Stub::Leaf(_)));
            let data = ir::ExtFuncData { name, signature, colocated, patchable: false };
            let function = self.cursor.func.import_function(data);
            self.stubs.insert((stub, signature), function);
            function
        })
    }

    pub fn call_leaf(&mut self, leaf: Leaf, ty: Type, args: &[Value]) -> Option<ir::Value> {
        let args: SmallVec<[_; 6]> = args.iter().map(|&arg| self.get(arg)).collect();
        let signature = self.signature(CallConv::SystemV, &args, machine_type(ty));
        let function = self.stub(Stub::Leaf(leaf), signature);
        let call = self.ins().call(function, &args);
        self.cursor.func.dfg.inst_results(call).first().copied()
    }

    /// Calls a stub that preserves every register. `safepoint` is the default if the stub reaches none.
    pub fn call_preserving(&mut self, stub: Stub, args: &[ir::Value], safepoint: ir::SourceLoc) {
        let signature = self.signature(CallConv::PreserveAll, args, types::INVALID);
        let function = self.stub(stub, signature);
        let call = self.ins().call(function, args);
        self.mark(call, safepoint);
    }

    fn mark(&mut self, call: ir::Inst, safepoint: ir::SourceLoc) {
        if !safepoint.is_default() {
            self.cursor.func.set_srcloc(call, safepoint);
        }
    }

    pub fn stub_result(&mut self) -> ir::Value {
        let thread = self.thread();
        self.ins().load(types::I64, FLAGS, thread, offset_of!(ThreadHeader, result) as i32)
    }

    /// Ends the fast path of an instruction, which gave `result`, and fills in `slow` with a call to `stub` at a
    /// safepoint. Continues where the two meet.
    pub fn rejoin(
        &mut self,
        result: Option<ir::Value>,
        slow: ir::Block,
        (stub, args): (Stub, &[ir::Value]),
        state: StateId,
    ) -> Option<ir::Value> {
        let (graph, fast, done) = (self.graph, self.current_block(), self.new_block(false));
        self.forget_dead(state);
        let before = self.homes.clone();
        self.cursor.goto_bottom(slow);
        let safepoint = self.prepare_safepoint(state, Resume::Execute, false);
        self.call_preserving(stub, args, safepoint);

        let mut slow_homes = std::mem::replace(&mut self.homes, before);
        self.forget_dead(StateId::NONE);
        let mut after = std::mem::take(&mut self.homes);
        slow_homes.0.iter_mut().for_each(|home| home.register = None);
        self.homes = slow_homes;
        let (mut fast_args, mut slow_args) = (SmallVec::<[_; 16]>::new(), SmallVec::<[_; 16]>::new());
        for home in after.0.iter_mut().filter(|home| graph[home.value].ty == Type::Ref) {
            if let Some(register) = &mut home.register {
                fast_args.push(*register);
                slow_args.push(self.get(home.value));
                *register = self.cursor.func.dfg.append_block_param(done, types::I64);
            }
        }
        let result = result.map(|result| {
            fast_args.push(result);
            slow_args.push(self.stub_result());
            self.cursor.func.dfg.append_block_param(done, types::I64)
        });
        self.jump(done, &slow_args);
        self.cursor.goto_bottom(fast);
        self.jump(done, &fast_args);
        self.cursor.goto_bottom(done);
        (self.homes, self.exit) = (after, None);
        result
    }

    /// Puts argument slots in registers, and the rest in the thread.
    fn pass(&mut self, slots: &[Value], registers: &mut SmallVec<[ir::Value; 6]>) {
        let in_registers =
            slots.iter().take(REGISTER_SLOTS).rposition(|slot| slot.is_some()).map_or(0, |last| last + 1);
        for (slot, &value) in slots.iter().enumerate().skip(REGISTER_SLOTS).filter(|(_, value)| value.is_some()) {
            let (register, thread) = (self.get(value), self.thread());
            self.ins().store(FLAGS, register, thread, argument_offset(slot));
        }
        for &value in &slots[..in_registers] {
            registers.push(if value.is_some() { self.carried(value) } else { self.integer(types::I32, 0) });
        }
    }

    pub fn call(&mut self, value: Value) -> Option<ir::Value> {
        let graph = self.graph;
        let (inst, operands, (block, index)) = (graph[value], graph.args(value), self.position);
        let mut args = SmallVec::new();
        if inst.op == Op::Call {
            args.push(self.get(operands[0]));
        }
        self.pass(&operands[args.len()..], &mut args);
        self.forget_dead(inst.state);
        let resume = if inst.op == Op::Call { Resume::Return(inst.ty) } else { Resume::Execute };
        let safepoint = self.prepare_safepoint(inst.state, resume, true);
        let Homes(homes) = &mut self.homes;
        homes.iter_mut().for_each(|home| home.register = None);
        self.exit = None;

        let signature = self.signature(JAVA, &args, carrier(inst.ty));
        let callee = match inst.op {
            Op::Service(service) => Ok(self.stub(Stub::Service(service), signature)),
            _ => Err(self.ins().load(types::I64, FLAGS, args[0], offset_of!(MethodHeader, entry) as i32)),
        };
        if graph[block].exit != Exit::Invoke || index + 1 < graph[block].insts.len() {
            let call = match callee {
                Ok(function) => self.ins().call(function, &args),
                Err(entry) => self.ins().call_indirect(signature, entry, &args),
            };
            self.mark(call, safepoint);
            let result = self.cursor.func.dfg.inst_results(call).first().copied();
            return result.map(|result| self.reinterpret(result, machine_type(inst.ty)));
        }

        let (returned, thrown) = (graph[block].succs[0], graph[block].succs[1]);
        let (normal, pad) = (self.block_for(returned), self.new_block(true));
        let dfg = &mut self.cursor.func.dfg;
        let result = (inst.ty != Type::Void).then(|| dfg.append_block_param(normal, carrier(inst.ty)));
        let on_return = dfg.block_call(normal, result.map(|_| BlockArg::TryCallRet(0)).as_slice());
        let on_throw = ir::ExceptionTableItem::Default(dfg.block_call(pad, &[]));
        let table = dfg.exception_tables.push(ir::ExceptionTableData::new(signature, on_return, [on_throw]));
        let call = match callee {
            Ok(function) => self.ins().try_call(function, &args, table),
            Err(entry) => self.ins().try_call_indirect(entry, &args, table),
        };
        self.mark(call, safepoint);
        self.add_edge(pad, thrown);
        self.cursor.goto_bottom(normal);
        if let Some(result) = result {
            let result = self.reinterpret(result, machine_type(inst.ty));
            self.homes.define(value, result);
        }
        self.add_edge(normal, returned);
        None
    }

    pub fn take_exception(&mut self) -> ir::Value {
        const EXCEPTION: i32 = offset_of!(ThreadHeader, exception) as i32;
        let (thread, none) = (self.thread(), self.integer(types::I64, 0));
        let exception = self.ins().load(types::I64, FLAGS, thread, EXCEPTION);
        self.ins().store(FLAGS, none, thread, EXCEPTION);
        exception
    }
}

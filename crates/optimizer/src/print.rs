//! The graph as text, for tests and for reading.

use std::fmt::{self, Display, Formatter};

use crate::*;

struct Printer<'a> {
    graph: &'a Graph,
    /// Values and blocks are numbered as they appear, so that the text does not depend on what was removed.
    numbers: Vec<usize>,
    ranks: Vec<u32>,
}

impl Printer<'_> {
    fn value(&self, value: Value) -> String {
        let Some(inst) = self.graph.insts.get(value.index()) else { return "_".into() };
        match (inst.op, inst.ty) {
            (Op::Const(_), Type::Ref) => "null".into(),
            (Op::Const(bits), Type::Float) => format!("{:?}f", f32::from_bits(bits as u32)),
            (Op::Const(bits), Type::Double) => format!("{:?}", f64::from_bits(bits as u64)),
            (Op::Const(bits), _) => bits.to_string(),
            (Op::Symbol(Symbol::Class(class)), _) => format!("class{}", class.0),
            (Op::Symbol(Symbol::Method(method)), _) => format!("method{}", method.0),
            (Op::Symbol(Symbol::Variable(variable)), _) => format!("variable{}", variable.0),
            (Op::Object(object) | Op::Symbol(Symbol::Root(object)), _) => format!("object{}", object.0),
            (Op::Symbol(Symbol::Link(link)), _) => format!("link{}", link.0),
            (Op::Thread, _) => "thread".into(),
            (Op::Nop, _) => "virtual".into(),
            _ => format!("v{}", self.numbers[value.index()]),
        }
    }

    fn values(&self, values: &[Value]) -> String {
        values.iter().map(|&value| self.value(value)).collect::<Vec<_>>().join(", ")
    }

    fn blocks(&self, blocks: &[BlockId]) -> String {
        blocks.iter().map(|block| format!("b{}", self.ranks[block.index()])).collect::<Vec<_>>().join(", ")
    }

    fn state(&self, state: StateId) -> String {
        let frame = |frame: &State| format!(" @{}[{}]", frame.bci, self.values(&self.graph[frame.slots]));
        let objects = self.graph.frames(state).next().map(|frame| &self.graph[frame.objects]).filter(|o| !o.is_empty());
        self.graph
            .frames(state)
            .map(frame)
            .chain(objects.map(|objects| format!(" {{{}}}", self.values(objects))))
            .collect()
    }
}

fn test_name(test: Test) -> String {
    format!("{}{:?}", if test.holds { "" } else { "!" }, test.relation)
}

fn op_name(op: Op) -> String {
    let place = |access: Access| format!("{:?}.{:?}+{}", access.place, access.storage, access.offset);
    match op {
        Op::Unary(op) => format!("{op:?}"),
        Op::Binary(Binary::Java(op)) => format!("{op:?}"),
        Op::Binary(op) => format!("{op:?}"),
        Op::Load(Access::LENGTH) => "Length".into(),
        Op::Load(Access::CLASS) => "ClassOf".into(),
        Op::Load(access) => format!("Load {}", place(access)),
        Op::Store { access, barrier } => format!("Store{} {}", if barrier { "AndMark" } else { "" }, place(access)),
        Op::Atomic(op, access) => format!("{op:?} {}", place(access)),
        Op::Lanes(Lanewise::Load(access), lane) => format!("Load<{lane:?}> {}", place(access)),
        Op::Lanes(Lanewise::Store(access), lane) => format!("Store<{lane:?}> {}", place(access)),
        Op::Lanes(Lanewise::Binary(op), lane) => format!("{}<{lane:?}>", op_name(Op::Binary(op))),
        Op::Lanes(op, lane) => format!("{op:?}<{lane:?}>"),
        Op::New { .. } => "New".into(),
        Op::Select(test) => format!("Select {}", test_name(test)),
        Op::Guard(test, _) => format!("Guard {}", test_name(test)),
        _ => format!("{op:?}"),
    }
}

impl Display for Graph {
    /// The alternate form adds frame states and frequencies.
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let order = self.order();
        let mut printer = Printer { graph: self, numbers: vec![0; self.insts.len()], ranks: self.ranks(&order) };
        let results = order.iter().flat_map(|&block| &self[block].insts).filter(|&&value| self[value].ty != Type::Void);
        results.enumerate().for_each(|(number, value)| printer.numbers[value.index()] = number);
        let verbose = f.alternate();
        let state = |state: StateId| if verbose { printer.state(state) } else { String::new() };
        for &id in &order {
            let block = &self[id];
            let frequency = if verbose { format!(" x{:.2}", block.frequency) } else { String::new() };
            writeln!(f, "{}:{frequency}", printer.blocks(&[id]))?;
            for &value in &block.insts {
                let Inst { op, ty, .. } = self[value];
                let result = if ty == Type::Void { String::new() } else { format!("{} = ", printer.value(value)) };
                let args: Vec<_> = self.args(value).iter().copied().filter(|arg| arg.is_some()).collect();
                let line = format!("  {result}{} {}", op_name(op), printer.values(&args));
                writeln!(f, "{}{}", line.trim_end(), state(self[value].state))?;
            }
            let (args, succs) = (printer.values(block.exit.args()), printer.blocks(&block.succs));
            match &block.exit {
                Exit::Branch(test, _) => writeln!(f, "  Branch {} {args} -> {succs}", test_name(*test)),
                Exit::Switch(_, table) => writeln!(f, "  Switch {args} {table:?} -> {succs}"),
                Exit::Jump | Exit::Invoke => writeln!(f, "  {:?} -> {succs}", block.exit),
                Exit::Return(_) => writeln!(f, "  Return {args}"),
                Exit::Deoptimize(frames, _) => writeln!(f, "  Deoptimize{}", state(*frames)),
                Exit::Unreachable => writeln!(f, "  Unreachable"),
            }?;
        }
        Ok(())
    }
}

//! Builds small class files for tests.

#![allow(dead_code, reason = "each test program uses a part")]

use std::collections::HashMap;

use siphon_classfile::mnemonic;

pub fn words(items: &[u16]) -> Vec<u8> {
    items.iter().flat_map(|item| item.to_be_bytes()).collect()
}

pub fn counted(items: &[Vec<u8>]) -> Vec<u8> {
    [words(&[items.len() as u16]), items.concat()].concat()
}

/// A class called `Sample`.
#[derive(Default)]
pub struct Builder {
    pool: Vec<Vec<u8>>,
    pub fields: Vec<Vec<u8>>,
    pub methods: Vec<Vec<u8>>,
    pub attributes: Vec<Vec<u8>>,
}

impl Builder {
    pub fn constant(&mut self, tag: u8, body: &[u8]) -> u16 {
        self.pool.push([&[tag], body].concat());
        let index = self.pool.len() as u16;
        if matches!(tag, 5 | 6) {
            self.pool.push(Vec::new());
        }
        index
    }

    pub fn utf8(&mut self, text: &str) -> u16 {
        self.constant(1, &[&words(&[text.len() as u16]), text.as_bytes()].concat())
    }

    pub fn class(&mut self, name: &str) -> u16 {
        let name = self.utf8(name);
        self.constant(7, &words(&[name]))
    }

    pub fn member_ref(&mut self, tag: u8, name: &str, descriptor: &str) -> u16 {
        let name_and_type = [self.utf8(name), self.utf8(descriptor)];
        let body = [self.class("Sample"), self.constant(12, &words(&name_and_type))];
        self.constant(tag, &words(&body))
    }

    pub fn attribute(&mut self, name: &str, data: &[u8]) -> Vec<u8> {
        [&words(&[self.utf8(name)])[..], &(data.len() as u32).to_be_bytes(), data].concat()
    }

    pub fn member(&mut self, flags: u16, name: &str, descriptor: &str, attributes: &[Vec<u8>]) -> Vec<u8> {
        [words(&[flags, self.utf8(name), self.utf8(descriptor)]), counted(attributes)].concat()
    }

    /// A `Code` attribute with four stack slots, and four locals more than `extra_locals`.
    pub fn code(&mut self, assembly: &Assembly, attributes: &[Vec<u8>]) -> Vec<u8> {
        let Assembly { code, handlers, .. } = assembly;
        let data = [
            words(&[4, 4 + assembly.extra_locals, 0, code.len() as u16]),
            code.clone(),
            counted(handlers),
            counted(attributes),
        ];
        self.attribute("Code", &data.concat())
    }

    pub fn finish(mut self, major_version: u16) -> Vec<u8> {
        let header = [0x21, self.class("Sample"), self.class("java/lang/Object"), 1, self.class("java/lang/Cloneable")];
        let start = words(&[0xcafe, 0xbabe, 0, major_version, self.pool.len() as u16 + 1]);
        let rest = [self.fields, self.methods, self.attributes].map(|list| counted(&list));
        [start, self.pool.concat(), words(&header), rest.concat()].concat()
    }
}

#[derive(Default)]
pub struct Assembly {
    pub code: Vec<u8>,
    handlers: Vec<Vec<u8>>,
    pub labels: HashMap<String, u32>,
    pub extra_locals: u16,
}

/// Assembles mnemonics, bytes, `label:` and 16-bit offsets `@label`. The words
/// `catch start end handler type` add a row to the exception table.
pub fn assemble(source: &str) -> Assembly {
    let pass = |mut labels: HashMap<String, u32>| {
        let (mut code, mut handlers, mut instruction) = (Vec::new(), Vec::new(), 0);
        let mut tokens = source.split_whitespace();
        while let Some(token) = tokens.next() {
            let value = |word: &str| labels.get(word).map_or(word.parse().unwrap_or(0), |&bci| bci as u16);
            if token == "catch" {
                handlers.push(words(&tokens.by_ref().take(4).map(value).collect::<Vec<_>>()));
            } else if let Some(label) = token.strip_prefix('@') {
                code.extend(value(label).wrapping_sub(instruction).to_be_bytes());
            } else if let Some(label) = token.strip_suffix(':') {
                labels.insert(label.into(), code.len() as u32);
            } else if let Ok(byte) = token.parse::<i16>() {
                code.push(byte as u8);
            } else {
                instruction = code.len() as u16;
                code.push((0..=255).find(|&opcode| mnemonic(opcode) == Some(token)).expect(token));
            }
        }
        Assembly { code, handlers, labels, extra_locals: 0 }
    };
    pass(pass(HashMap::new()).labels)
}

/// A repeatable series of copies of `original`, each with up to three bytes changed.
pub fn mutants(original: &[u8], count: usize) -> impl Iterator<Item = Vec<u8>> {
    let mut seed = 1u64;
    let mut below = move |bound: usize| {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (seed >> 33) as usize % bound
    };
    (0..count).map(move |_| {
        let mut bytes = original.to_vec();
        for _ in 0..=below(3) {
            let byte = &mut bytes[below(original.len())];
            *byte = [below(256) as u8, byte.wrapping_add(1), byte.wrapping_sub(1), 0, 0xff][below(5)];
        }
        bytes
    })
}

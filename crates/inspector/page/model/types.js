// The state, as docs/recordings.md describes it.

/**
 * @typedef {string} Value A type letter and a number: `I5`, `L17` (object 17), `N` (null), `-` (nothing).
 * @typedef {{ used: number, limit: number }} Area
 * @typedef {[milliseconds: number, eden: number, survivor: number, old: number]} Sample
 *
 * @typedef {object} State
 * @property {Step} step
 * @property {Record<string, Thread>} threads
 * @property {Record<string, Frame>} frames By `thread/index`, where the oldest frame's index is 0.
 * @property {Record<string, HeapObject>} objects
 * @property {Record<string, ClassState>} classes
 * @property {Record<string, Type>} types
 * @property {Record<string, Declaration>} declarations
 * @property {Record<string, Method>} methods
 * @property {Record<string, string>} sources
 * @property {Record<string, ClassFile>} files
 * @property {Memory} memory
 * @property {Sample[]} [samples]
 *
 * @typedef {object} Step
 * @property {number} [thread]
 * @property {'start' | 'step' | 'pause' | 'breakpoint' | 'throw' | 'switch' | 'collect'} [reason]
 * @property {Throw} [throw]
 * @property {{ id: number, type: number }[]} [freed]
 *
 * @typedef {{ exception: Value, handler?: number, rows: ('outside' | 'mismatch' | 'match' | 'untried')[] }} Throw
 *
 * @typedef {object} Thread
 * @property {string} name
 * @property {'runnable' | 'sleeping' | 'waiting' | 'parked' | 'blocked' | 'terminated'} state
 * @property {number} depth
 * @property {boolean} followed
 * @property {string} [carrier]
 * @property {number} [skipped]
 * @property {Area} [stack]
 * @property {Value[]} [locks]
 * @property {Value} [monitor]
 * @property {Value[]} [references]
 * @property {{ value?: Value, call?: Call }} [next]
 *
 * @typedef {object} Call
 * @property {'static' | 'special' | 'exact' | 'vtable' | 'itable' | 'dynamic' | 'unloaded' | 'unknown'} by
 * @property {string} [declared]
 * @property {number} [receiver]
 * @property {number} [index]
 * @property {string} [target]
 * @property {boolean} [native]
 * @property {boolean} [followed]
 * @property {string[]} [arguments]
 *
 * @typedef {object} Frame
 * @property {number} method
 * @property {number} bci
 * @property {'interpreted' | 'compiled' | 'native'} kind
 * @property {number} address
 * @property {{ symbol: string, library: string }} [native]
 * @property {Value[]} locals
 * @property {Value[]} stack
 *
 * @typedef {object} HeapObject
 * @property {number} type
 * @property {number} address
 * @property {number} size
 * @property {'eden' | 'survivor' | 'old' | 'large'} space
 * @property {boolean} locked
 * @property {boolean} contended
 * @property {number} age
 * @property {number} hash
 * @property {number} [length]
 * @property {string} [text]
 * @property {number} [mirrors]
 * @property {Value[]} values
 * @property {string} bytes
 *
 * @typedef {object} Type
 * @property {string} name
 * @property {number} address
 * @property {boolean} application
 * @property {{ name: string, type: string, owner: string, offset: number, size: number }[]} fields
 * @property {{ offset: number, size: number }} [elements]
 *
 * @typedef {object} ClassState
 * @property {'Loaded' | 'Linked' | 'BeingInitialized' | 'Erroneous' | 'Initialized'} state
 * @property {Value} [mirror]
 * @property {Value[]} statics
 * @property {Record<string, Resolution>} resolved
 * @property {{ interface: string, index: number, name: string, owner: string }[]} itable
 *
 * @typedef {{ kind: 'address' | 'offset' | 'vtable' | 'itable' | 'adapter' | 'object' | 'failed', to: string }} Resolution
 * @typedef {{ index: number, kind: string, text: string }} PoolEntry
 *
 * @typedef {object} Declaration
 * @property {string} loader
 * @property {string} [module]
 * @property {string} modifiers
 * @property {number[]} supertypes
 * @property {string[]} interfaces
 * @property {{ name: string, type: string, modifiers: string, static: boolean }[]} fields
 * @property {{ name: string, returns: string, modifiers: string }[]} methods
 * @property {{ name: string, owner: string, origin: 'inherited' | 'overridden' | 'introduced' }[]} vtable
 * @property {PoolEntry[]} pool
 *
 * @typedef {object} Method
 * @property {number} type
 * @property {string} title
 * @property {string} signature
 * @property {boolean} static
 * @property {boolean} followed
 * @property {string} [source]
 * @property {number} [maxStack]
 * @property {Instruction[]} [code]
 * @property {{ slot: number, start: number, end: number, name: string, type: string }[]} [variables]
 * @property {{ start: number, end: number, handler: number, catches: string }[]} [handlers]
 *
 * @typedef {object} Instruction
 * @property {number} bci
 * @property {string} op
 * @property {string} operands
 * @property {string} form
 * @property {string} [constant]
 * @property {number} [pool]
 * @property {number} [slot]
 * @property {number} [target]
 * @property {[key: number, target: number][]} [cases]
 * @property {number} [line]
 *
 * @typedef {Record<'heap' | 'eden' | 'survivor' | 'old' | 'metaspace' | 'direct', Area>
 *   & { code?: Area, youngCollections: number, fullCollections: number, classes: number }} Memory
 *
 * @typedef {{ name: string, bytes: string, parts: Part[] }} ClassFile
 * @typedef {{ name: string, start: number, end: number, value: string, pool?: number, parts?: Part[] }} Part
 */

export {};

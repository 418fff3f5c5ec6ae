package support;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.StringTokenizer;

/**
 * Assembles a Code attribute from mnemonics and operands separated by white space.
 *
 * <p>{@code name:} is a label and {@code catch FROM TO HANDLER TYPE} an exception table entry, in which {@code any}
 * is a type. A constant is {@code 'text'} or a pool index; members are written as for {@link Asm#member}. Local
 * variable instructions become {@code wide} when they must.
 *
 * <p>{@code frame LOCALS ; STACK ;} declares a stack map frame. A type is a class, one of {@link #ITEMS}, or
 * {@code uninitialized LABEL}.
 */
final class Code {
    private static final int MIN_STACK = 16;
    private static final int WIDE = 0xC4;
    private static final int FULL_FRAME = 255;
    private static final List<String> ITEMS = List.of("top", "int", "float", "double", "long", "null", "this");
    private static final Map<String, Integer> OPCODES = new HashMap<>();

    static {
        define("", "nop aconst_null iconst_m1");
        define("iconst_", "0 1 2 3 4 5");
        define("", "lconst_0 lconst_1 fconst_0 fconst_1 fconst_2 dconst_0 dconst_1 bipush sipush ldc ldc_w ldc2_w");
        for (String access : List.of("load", "store")) {
            defineTyped("ilfda", access);
            for (String type : List.of("i", "l", "f", "d", "a")) {
                define(type.concat(access), "_0 _1 _2 _3");
            }
            defineTyped("ilfdabcs", "a".concat(access));
        }
        define("", "pop pop2 dup dup_x1 dup_x2 dup2 dup2_x1 dup2_x2 swap");
        defineTyped("ilfd", "add sub mul div rem neg");
        defineTyped("il", "shl shr ushr and or xor");
        define("", "iinc i2l i2f i2d l2i l2f l2d f2i f2l f2d d2i d2l d2f i2b i2c i2s lcmp fcmpl fcmpg dcmpl dcmpg");
        define("if", "eq ne lt ge gt le _icmpeq _icmpne _icmplt _icmpge _icmpgt _icmple _acmpeq _acmpne");
        define("", "goto jsr ret tableswitch lookupswitch");
        defineTyped("ilfda", "return");
        define("", "return getstatic putstatic getfield putfield");
        define("invoke", "virtual special static interface dynamic");
        define("", "new newarray anewarray arraylength athrow checkcast instanceof monitorenter monitorexit wide");
        define("", "multianewarray ifnull ifnonnull goto_w jsr_w");
    }

    private static void define(String prefix, String names) {
        for (String name : names.split(" ")) {
            OPCODES.put(prefix.concat(name), OPCODES.size());
        }
    }

    private static void defineTyped(String types, String operations) {
        for (String operation : operations.split(" ")) {
            for (char type : types.toCharArray()) {
                define(String.valueOf(type), operation);
            }
        }
    }

    private final Asm owner;
    private final StringTokenizer words;
    private final Map<String, Integer> labels;
    private final Bytes code = new Bytes();
    private final List<Bytes> handlers = new ArrayList<>();
    private final List<Bytes> frames = new ArrayList<>();
    private int lastFrame = -1;
    private int maxLocals = 16;

    static Bytes assemble(Asm owner, String text) {
        // The first pass only finds the labels.
        Code last = new Code(owner, text, new Code(owner, text, new HashMap<>()).labels);
        // Long code gets a deeper stack, which is simpler than following its effects.
        int maxStack = Math.max(MIN_STACK, last.code.size());
        Bytes code = new Bytes().u2(maxStack, last.maxLocals).u4(last.code.size()).add(last.code).table(last.handlers);
        Bytes frames = new Bytes().table(last.frames);
        return code.table(last.frames.isEmpty() ? List.of() : List.of(owner.named("StackMapTable", frames)));
    }

    private Code(Asm owner, String text, Map<String, Integer> labels) {
        this.owner = owner;
        this.labels = labels;
        words = new StringTokenizer(text);
        while (words.hasMoreTokens()) {
            String word = words.nextToken();
            if (word.endsWith(":")) {
                labels.put(word.substring(0, word.length() - 1), code.size());
            } else if (word.equals("catch")) {
                Bytes range = new Bytes().u2(label(), label(), label());
                String type = words.nextToken();
                handlers.add(range.u2(type.equals("any") ? 0 : owner.type(type)));
            } else if (word.equals("frame")) {
                frames.add(new Bytes().u1(FULL_FRAME).u2(code.size() - lastFrame - 1).table(types()).table(types()));
                lastFrame = code.size();
            } else {
                instruction(word, OPCODES.get(word), code.size());
            }
        }
    }

    private void instruction(String mnemonic, int opcode, int pc) {
        switch (mnemonic) {
            case "iload", "lload", "fload", "dload", "aload", "istore", "lstore", "fstore", "dstore", "astore", "ret" ->
                local(opcode, number());
            case "iinc" -> local(opcode, number(), number());
            case "bipush", "newarray" -> code.u1(opcode, number());
            case "sipush" -> code.u1(opcode).u2(number());
            case "ldc" -> code.u1(opcode, constant());
            case "ldc_w", "ldc2_w" -> code.u1(opcode).u2(constant());
            case "invokedynamic" -> code.u1(opcode).u2(constant(), 0);
            case "new", "anewarray", "checkcast", "instanceof" -> code.u1(opcode).u2(owner.type(words.nextToken()));
            case "getstatic", "putstatic", "getfield", "putfield", "invokevirtual", "invokespecial", "invokestatic" ->
                code.u1(opcode).u2(owner.member(words.nextToken()));
            case "invokeinterface" -> code.u1(opcode).u2(owner.member(words.nextToken())).u1(number(), 0);
            case "goto_w", "jsr_w" -> code.u1(opcode).u4(label() - pc);
            default -> {
                code.u1(opcode);
                if (mnemonic.startsWith("if") || mnemonic.equals("goto") || mnemonic.equals("jsr")) {
                    code.u2(label() - pc);
                }
            }
        }
    }

    private void local(int opcode, int slot, int... increment) {
        maxLocals = Math.max(maxLocals, slot + 2);
        if (slot > 255 || increment.length > 0 && increment[0] != (byte) increment[0]) {
            code.u1(WIDE, opcode).u2(slot).u2(increment);
        } else {
            code.u1(opcode, slot).u1(increment);
        }
    }

    private List<Bytes> types() {
        List<Bytes> types = new ArrayList<>();
        for (String word = words.nextToken(); !word.equals(";"); word = words.nextToken()) {
            if (ITEMS.contains(word)) {
                types.add(new Bytes().u1(ITEMS.indexOf(word)));
            } else if (word.equals("uninitialized")) {
                types.add(new Bytes().u1(8).u2(label()));
            } else {
                types.add(new Bytes().u1(7).u2(owner.type(word)));
            }
        }
        return types;
    }

    private int number() {
        return Integer.parseInt(words.nextToken());
    }

    private int label() {
        return labels.getOrDefault(words.nextToken(), 0);
    }

    private int constant() {
        String word = words.nextToken();
        return word.startsWith("'") ? owner.string(word.substring(1, word.length() - 1)) : Integer.parseInt(word);
    }
}

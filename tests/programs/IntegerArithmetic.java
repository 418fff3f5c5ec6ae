import static support.Edges.INTS;
import static support.Edges.LONGS;
import static support.Out.show;

import support.Digest;

/** The int and long instructions on every pair of edge values, and with the constants that compilers reduce. */
public class IntegerArithmetic {
    enum Op { ADD, SUB, MUL, DIV, REM, AND, OR, XOR, SHL, SHR, USHR, NEG, COMPARE, NARROW, BY_CONSTANT, IDENTITIES }

    static int apply(Op op, int a, int b) {
        return switch (op) {
            case ADD -> a + b;
            case SUB -> a - b;
            case MUL -> a * b;
            case DIV -> a / b;
            case REM -> a % b;
            case AND -> a & b;
            case OR -> a | b;
            case XOR -> a ^ b;
            case SHL -> a << b;
            case SHR -> a >> b;
            case USHR -> a >>> b;
            case NEG -> -a;
            case COMPARE -> bits(a < b, a <= b, a == b, a != b, a >= b, a > b) << 6
                    | bits(a < 0, a <= 0, a == 0, a != 0, a >= 0, a > 0);
            case NARROW -> (byte) a * 31 + (short) a * 17 + (char) b + (char) (byte) a + (short) (char) b;
            case BY_CONSTANT -> a / 2 + a / -8 * 3 + a / 7 * 5 + a / -1 * 7 + a / Integer.MIN_VALUE * 11
                    + b % 2 * 13 + b % -8 * 17 + b % 10 * 19 + b % -1 + b % Integer.MIN_VALUE + (a << 33) + (b >>> -1);
            case IDENTITIES -> bits(a + 1 > a, a - b < 0, a * 2 / 2 == a, -a < 0, a << 8 >> 8 == a, (a & b) >= 0);
        };
    }

    static long apply(Op op, long a, long b) {
        return switch (op) {
            case ADD -> a + b;
            case SUB -> a - b;
            case MUL -> a * b;
            case DIV -> a / b;
            case REM -> a % b;
            case AND -> a & b;
            case OR -> a | b;
            case XOR -> a ^ b;
            case SHL -> a << b;
            case SHR -> a >> b;
            case USHR -> a >>> b;
            case NEG -> -a;
            case COMPARE -> bits(a < b, a <= b, a == b, a != b, a >= b, a > b);
            case NARROW -> (int) a * 31L + ((int) b & 0xFFFFFFFFL) + ((int) a + (int) b);
            case BY_CONSTANT -> a / 2 + a / -8 * 3 + a / 7 * 5 + a / -1 * 7 + a / Long.MIN_VALUE * 11
                    + b % 2 * 13 + b % -8 * 17 + b % 1_000_000_007 * 19 + b % -1 + (a << 65) + (b >>> -1);
            case IDENTITIES -> bits(a + 1 > a, a - b < 0, a * 2 / 2 == a, -a < 0, a << 32 >> 32 == a, (a & b) >= 0);
        };
    }

    static int bits(boolean a, boolean b, boolean c, boolean d, boolean e, boolean f) {
        return (a ? 32 : 0) | (b ? 16 : 0) | (c ? 8 : 0) | (d ? 4 : 0) | (e ? 2 : 0) | (f ? 1 : 0);
    }

    static int increments(int i) {
        i++;
        i += 127;
        i -= 128;
        i += 32767;
        i -= 32768;
        return i + i++ + ++i;
    }

    public static void main(String[] args) {
        for (Op op : Op.values()) {
            Digest ints = new Digest();
            Digest longs = new Digest();
            int zeroDivisors = 0;
            for (int a : INTS) {
                for (int b : INTS) {
                    try {
                        ints.add(apply(op, a, b));
                    } catch (ArithmeticException e) {
                        zeroDivisors++;
                    }
                }
            }
            for (long a : LONGS) {
                for (long b : LONGS) {
                    try {
                        longs.add(apply(op, a, b));
                    } catch (ArithmeticException e) {
                        zeroDivisors++;
                    }
                }
            }
            show(op.name(), ints, longs, zeroDivisors);
        }
        show("overflowing division", apply(Op.DIV, Integer.MIN_VALUE, -1), apply(Op.DIV, Long.MIN_VALUE, -1L));
        show("overflowing remainder", apply(Op.REM, Integer.MIN_VALUE, -1), apply(Op.REM, Long.MIN_VALUE, -1L));
        show("iinc", increments(0), increments(Integer.MAX_VALUE), increments(Integer.MIN_VALUE));
        try {
            apply(Op.REM, 1L, 0L);
        } catch (ArithmeticException e) {
            show("message", e);
        }
    }
}

import static support.Edges.DOUBLES;
import static support.Edges.FLOATS;
import static support.Edges.INTS;
import static support.Edges.LONGS;
import static support.Out.show;

import support.Digest;

/** The float and double instructions and every conversion, on NaN, zeros, infinities and subnormals. */
public class FloatingPoint {
    enum Op { ADD, SUB, MUL, DIV, REM, NEG, COMPARE, NEGATED_COMPARE, FALSE_IDENTITIES, UNFUSED }

    static float apply(Op op, float a, float b) {
        return switch (op) {
            case ADD -> a + b;
            case SUB -> a - b;
            case MUL -> a * b;
            case DIV -> a / b;
            case REM -> a % b;
            case NEG -> -a;
            case COMPARE -> (a < b ? 1 : 0) + (a <= b ? 2 : 0) + (a == b ? 4 : 0) + (a >= b ? 8 : 0) + (a > b ? 16 : 0);
            case NEGATED_COMPARE -> (!(a < b) ? 1 : 0) + (!(a >= b) ? 2 : 0) + (a != b ? 4 : 0) + (a != a ? 8 : 0);
            case FALSE_IDENTITIES -> b < 0 ? a + 0f : b == 0 ? a * 0f : b < 1 ? a - a : b < 3 ? 0f - a : a / 3f;
            case UNFUSED -> a * b - 0.1f * a;
        };
    }

    static double apply(Op op, double a, double b) {
        return switch (op) {
            case ADD -> a + b;
            case SUB -> a - b;
            case MUL -> a * b;
            case DIV -> a / b;
            case REM -> a % b;
            case NEG -> -a;
            case COMPARE -> (a < b ? 1 : 0) + (a <= b ? 2 : 0) + (a == b ? 4 : 0) + (a >= b ? 8 : 0) + (a > b ? 16 : 0);
            case NEGATED_COMPARE -> (!(a < b) ? 1 : 0) + (!(a >= b) ? 2 : 0) + (a != b ? 4 : 0) + (a != a ? 8 : 0);
            case FALSE_IDENTITIES -> b < 0 ? a + 0d : b == 0 ? a * 0d : b < 1 ? a - a : b < 3 ? 0d - a : a / 3d;
            case UNFUSED -> a * b - 0.1 * a;
        };
    }

    static void convert(Digest digest, int i, long l, float f, double d) {
        digest.add((float) i);
        digest.add((double) i);
        digest.add((float) l);
        digest.add((double) l);
        digest.add((int) f);
        digest.add((long) f);
        digest.add((double) f);
        digest.add((int) d);
        digest.add((long) d);
        digest.add((float) d);
    }

    public static void main(String[] args) {
        for (Op op : Op.values()) {
            Digest floats = new Digest();
            Digest doubles = new Digest();
            for (float a : FLOATS) {
                for (float b : FLOATS) {
                    floats.add(apply(op, a, b));
                }
            }
            for (double a : DOUBLES) {
                for (double b : DOUBLES) {
                    doubles.add(apply(op, a, b));
                }
            }
            show(op.name(), floats, doubles);
        }
        for (float f : FLOATS) {
            show("from float", f, (int) f, (long) f, (double) f, (byte) f, (int) (char) f);
        }
        for (double d : DOUBLES) {
            show("from double", d, (int) d, (long) d, (float) d, (short) d);
        }
        for (long l : LONGS) {
            show("from long", l, (float) l, (double) l);
        }
        Digest digest = new Digest();
        for (int i = 0; i < 20_000; i++) {
            convert(digest, INTS[i % INTS.length], LONGS[i % LONGS.length], FLOATS[i % FLOATS.length],
                    DOUBLES[i % DOUBLES.length]);
        }
        show("hot conversions", digest);
        show("NaN payloads", Float.floatToRawIntBits(Float.intBitsToFloat(0x7FC01234)),
                Double.doubleToRawLongBits(Double.longBitsToDouble(0xFFF8000000001234L)));
    }
}

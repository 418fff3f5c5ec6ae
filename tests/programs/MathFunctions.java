import static support.Edges.DOUBLES;
import static support.Edges.LONGS;
import static support.Out.show;

import java.math.BigInteger;
import support.Digest;

/** The numeric methods that a VM is likely to replace with its own code. */
public class MathFunctions {
    static void exactlySpecified(Digest digest, double a, double b) {
        digest.add(Math.min(a, b));
        digest.add(Math.max(a, b));
        digest.add(Math.min((float) a, (float) b));
        digest.add(Math.max((float) a, (float) b));
        digest.add(Math.abs(a));
        digest.add(Math.abs((float) a));
        digest.add(Math.sqrt(a));
        digest.add(Math.floor(a));
        digest.add(Math.ceil(a));
        digest.add(Math.rint(a));
        digest.add(Math.round(a));
        digest.add(Math.round((float) a));
        digest.add(Math.signum(a));
        digest.add(Math.copySign(a, b == b ? b : 1));
        digest.add(Math.IEEEremainder(a, b));
        digest.add(Double.compare(a, b));
        digest.add(Float.floatToIntBits((float) a));
        digest.add(Double.isInfinite(a));
    }

    static double[] strict(double a, double b) {
        return new double[] {
            StrictMath.sin(a), StrictMath.cos(a), StrictMath.tan(a), StrictMath.exp(a), StrictMath.log(a),
            StrictMath.log10(a), StrictMath.pow(a, b), StrictMath.atan2(a, b), StrictMath.cbrt(a), StrictMath.tanh(a),
        };
    }

    static double[] loose(double a, double b) {
        return new double[] {
            Math.sin(a), Math.cos(a), Math.tan(a), Math.exp(a), Math.log(a),
            Math.log10(a), Math.pow(a, b), Math.atan2(a, b), Math.cbrt(a), Math.tanh(a),
        };
    }

    static void bits(Digest digest, long a, long b) {
        int i = (int) a;
        int j = (int) b;
        long[] results = {
            Integer.bitCount(i), Integer.numberOfLeadingZeros(i), Integer.numberOfTrailingZeros(i), Integer.reverse(i),
            Integer.reverseBytes(i), Integer.rotateLeft(i, j), Integer.compareUnsigned(i, j), Math.abs(i),
            Math.min(i, j),
            Long.bitCount(a), Long.numberOfLeadingZeros(a), Long.numberOfTrailingZeros(a), Long.reverse(a),
            Long.reverseBytes(a), Long.rotateRight(a, j), Long.compareUnsigned(a, b), Math.abs(a), Math.max(a, b),
            Short.reverseBytes((short) a), Character.reverseBytes((char) a), Math.multiplyHigh(a, b),
        };
        for (long result : results) {
            digest.add(result);
        }
    }

    static long checked(int which, long a, long b) {
        return switch (which) {
            case 0 -> Math.addExact(a, b);
            case 1 -> Math.subtractExact(a, b);
            case 2 -> Math.multiplyExact(a, b);
            case 3 -> Math.addExact((int) a, (int) b);
            case 4 -> Math.multiplyExact((int) a, (int) b);
            case 5 -> Math.negateExact((int) a);
            case 6 -> Math.floorMod(a, b) + Math.floorDiv((int) a, 7);
            case 7 -> Long.divideUnsigned(a, b) + Long.remainderUnsigned(a, b);
            default -> Integer.divideUnsigned((int) a, (int) b);
        };
    }

    public static void main(String[] args) {
        Digest exact = new Digest();
        Digest strict = new Digest();
        int inaccurate = 0;
        for (double a : DOUBLES) {
            for (double b : DOUBLES) {
                exactlySpecified(exact, a, b);
                // Math may differ from StrictMath in the last places, so it is held to a tolerance.
                double[] expected = strict(a, b);
                double[] actual = loose(a, b);
                for (int i = 0; i < expected.length; i++) {
                    strict.add(expected[i]);
                    boolean near = expected[i] != 0 && Math.abs(expected[i] - actual[i]) < 3 * Math.ulp(expected[i]);
                    inaccurate += near || Double.compare(expected[i], actual[i]) == 0 ? 0 : 1;
                }
            }
        }
        show("floating point", exact, strict, inaccurate);
        show("fma rounds once", Math.fma(0.1, 10, -1), Math.fma(0.1f, 10f, -1f));

        Digest bits = new Digest();
        Digest checked = new Digest();
        int refused = 0;
        for (long a : LONGS) {
            for (long b : LONGS) {
                bits(bits, a, b);
                for (int which = 0; which < 9; which++) {
                    try {
                        checked.add(checked(which, a, b));
                    } catch (ArithmeticException e) {
                        refused++;
                    }
                }
            }
        }
        show("integers", bits, checked, refused);

        BigInteger big = BigInteger.valueOf(3).pow(1000);
        BigInteger prime = BigInteger.TWO.pow(127).subtract(BigInteger.ONE);
        show("big integers", big.multiply(big.shiftRight(77)).mod(prime), big.modPow(big, prime),
                big.sqrt().bitCount());
    }
}

package support;

import java.util.function.IntToLongFunction;

/** Makes code hot, so that it is compiled on the strength of what it has done so far. */
public final class Hot {
    private Hot() {}

    public static final int ITERATIONS = 20_000;

    /** Calls a body with 0, 1, 2 and so on, and prints a digest of the results. */
    public static void run(String label, IntToLongFunction body) {
        Digest digest = new Digest();
        for (int i = 0; i < ITERATIONS; i++) {
            digest.add(body.applyAsLong(i));
        }
        Out.show(label, digest);
    }
}

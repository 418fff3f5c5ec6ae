// also: compile-gc
// counters: compile/osr_compilations
import static support.Out.show;

import support.Out;

/** Methods called once, which can reach compiled code only by on-stack replacement. */
public class JitOsr {
    static final int N = 60_000;

    static void everyKindOfLocal(long wide, double real, String text) {
        byte small = -3;
        float single = 0.25f;
        long untouched = wide * 3;
        Object nothing = null;
        int[] array = new int[8];
        for (int i = 0; i < N; i++) {
            wide = wide * 31 + small++;
            real += single;
            array[i & 7] += text.length();
            if (i == N - 10) {
                System.gc();
                single = -single;
            }
        }
        show("locals", wide, real, small, single, untouched, nothing, array, text);
    }

    synchronized void holdingMonitors(Object first, Object second) {
        long sum = 0;
        synchronized (first) {
            synchronized (second) {
                synchronized (first) {
                    for (int i = 0; i < N; i++) {
                        sum += i;
                    }
                }
                first.notify();
            }
            show("monitors", sum, Thread.holdsLock(this), Thread.holdsLock(first), Thread.holdsLock(second));
        }
    }

    static synchronized void throwingWithMonitor(int[] array) {
        for (int i = 0; ; i++) {
            array[i / N] += i;
        }
    }

    static long nested() {
        long sum = 0;
        for (int i = 0; i < 3; i++) {
            double scale = i + 0.5;
            for (int j = 0; j < 5; j++) {
                for (int k = 0; k < N / 8; k++) {
                    sum += (long) (k * scale) ^ j;
                }
            }
        }
        return sum;
    }

    /** The same slots hold a reference, then a long, then nothing that is live. */
    static long reusedSlots() {
        long sum = 0;
        {
            String text = "abc";
            for (int i = 0; i < N; i++) {
                sum += text.charAt(i % 3);
            }
        }
        {
            long wide = -1L << 40;
            for (int i = 0; i < N; i++) {
                sum += wide++;
            }
        }
        while (sum % N != 0) {
            sum++;
        }
        return sum;
    }

    static long insideHandler() {
        try {
            throw new IllegalStateException("four");
        } catch (IllegalStateException e) {
            long sum = 0;
            for (int i = 0; i < N; i++) {
                sum += e.getMessage().length();
            }
            return sum;
        }
    }

    /** The loop runs with a long and a reference beneath it on the operand stack. */
    static long withOperands(long wide, int key) {
        return wide + "text".indexOf('x', switch (key) {
            case 0 -> 0;
            default -> {
                int sum = 0;
                for (int i = 0; i < N; i++) {
                    sum += i;
                }
                yield sum & 1;
            }
        });
    }

    public static void main(String[] args) {
        everyKindOfLocal(1L << 35, -0.5, "text");
        JitOsr self = new JitOsr();
        Object first = new Object();
        self.holdingMonitors(first, new Object());
        show("released", Thread.holdsLock(self), Thread.holdsLock(first));
        int[] array = new int[1];
        try {
            throwingWithMonitor(array);
        } catch (ArrayIndexOutOfBoundsException e) {
            show("thrown", array, Thread.holdsLock(JitOsr.class), Out.frames(e));
        }
        show("shapes", nested(), reusedSlots(), insideHandler(), withOperands(1L << 50, 1));
    }
}

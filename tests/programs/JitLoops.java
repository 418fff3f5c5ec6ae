import static java.lang.Integer.MAX_VALUE;
import static java.lang.Integer.MIN_VALUE;
import static support.Out.show;

import java.util.Arrays;
import support.Digest;

/** Range-check removal and unrolling at the edges: odd trip counts, overflowing counters and failures midway. */
public class JitLoops {
    enum Loop {
        UP {
            @Override
            void run(int[] a, int from, int to) {
                for (int i = from; i < to; i++) {
                    a[i] += i;
                }
            }
        },
        INCLUSIVE {
            @Override
            void run(int[] a, int from, int to) {
                for (int i = from; i <= to; i++) {
                    a[i] += i;
                }
            }
        },
        DOWN {
            @Override
            void run(int[] a, int from, int to) {
                for (int i = to; i >= from; i--) {
                    a[i] += i;
                }
            }
        },
        UNTIL_EQUAL {
            @Override
            void run(int[] a, int from, int to) {
                for (int i = from; i != to; i++) {
                    a[i] += i;
                }
            }
        },
        STRIDE {
            @Override
            void run(int[] a, int from, int to) {
                for (int i = from; i < to; i += 3) {
                    a[i + 1] += a[i] + 1;
                }
            }
        },
        HUGE_STRIDE {
            @Override
            void run(int[] a, int from, int to) {
                for (int i = from; i < to; i += MAX_VALUE - 8) {
                    a[i]++;
                }
            }
        },
        OFFSET {
            @Override
            void run(int[] a, int from, int to) {
                for (int i = 0; i < to; i++) {
                    a[i + from] += i;
                }
            }
        },
        SCALED {
            @Override
            void run(int[] a, int from, int to) {
                for (int i = from; i < to; i++) {
                    a[2 * i] += i;
                }
            }
        },
        CARRIED {
            @Override
            void run(int[] a, int from, int to) {
                for (int i = from; i < to; i++) {
                    a[i + 1] = a[i] + 2;
                }
            }
        },
        LONG_COUNTER {
            @Override
            void run(int[] a, int from, int to) {
                for (long i = from; i < to; i++) {
                    a[(int) i]++;
                }
            }
        },
        BOTTOM_TESTED {
            @Override
            void run(int[] a, int from, int to) {
                int i = from;
                do {
                    a[i]++;
                } while (++i < to);
            }
        },
        EARLY_EXIT {
            @Override
            void run(int[] a, int from, int to) {
                for (int i = from; i < to; i++) {
                    if (a[i]++ + i > 9) {
                        return;
                    }
                }
            }
        },
        MASKED {
            @Override
            void run(int[] a, int from, int to) {
                a[to & (a.length - 1)]++;
                a[from % a.length]++;
                a[Math.abs(to) % 7]++;
            }
        };

        abstract void run(int[] a, int from, int to);
    }

    static final int[] BOUNDS = {0, 1, 2, 7, 9, 19, 20, 21, -1, MAX_VALUE, MAX_VALUE - 1, MIN_VALUE};

    static String trips(int from, int to) {
        int up = 0;
        int i;
        for (i = from; i <= to && up < 50; i++) {
            up++;
        }
        int down = 0;
        int j;
        for (j = to; j > from && down < 50; j -= 3) {
            down++;
        }
        return Arrays.toString(new int[] {up, i, down, j});
    }

    public static void main(String[] args) {
        int[] array = new int[20];
        for (Loop loop : Loop.values()) {
            for (int i = 0; i < 3000; i++) {
                loop.run(array, i & 1, 2 + i % 8);
            }
            Digest digest = new Digest();
            int failures = 0;
            for (int from : BOUNDS) {
                for (int to : BOUNDS) {
                    Arrays.fill(array, 0);
                    try {
                        loop.run(array, from, to);
                    } catch (ArrayIndexOutOfBoundsException e) {
                        digest.add(e.getMessage().hashCode());
                        failures++;
                    }
                    digest.add(Arrays.hashCode(array));
                }
            }
            show(loop.name(), digest, failures);
        }
        for (int i = 0; i < 3000; i++) {
            trips(0, i % 20);
        }
        show("counters wrap", trips(MAX_VALUE - 3, MAX_VALUE), trips(MIN_VALUE, MIN_VALUE + 4), trips(5, 4));
    }
}

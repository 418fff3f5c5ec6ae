// jdk: 21
// options: -Xmx64m --add-opens java.base/jdk.internal.vm=ALL-UNNAMED
// also: compile-gc
import static support.Internals.call;
import static support.Internals.create;
import static support.Out.show;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.Random;
import support.Gc;

/**
 * Continuations wander up and down deep stacks and yield anywhere, so that returns, exceptions, stack walks, collections
 * and inner continuations all reach frames that have yet to be thawed.
 */
public class DeepContinuations {
    static final String CONTINUATION = "jdk.internal.vm.Continuation";
    static final Object SCOPE = create("jdk.internal.vm.ContinuationScope", "scope");
    /** A handle, since JDK 21 may reflect through a native frame. */
    static final MethodHandle YIELD = findYield();

    static MethodHandle findYield() {
        try {
            var handle = MethodHandles.lookup().unreflect(Class.forName(CONTINUATION).getMethod("yield", SCOPE.getClass()));
            return handle.bindTo(SCOPE).asType(MethodType.methodType(void.class));
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    @SuppressWarnings("serial")
    static class Retreat extends RuntimeException {
        final int depth;

        Retreat(int depth) {
            super(null, null, false, false);
            this.depth = depth;
        }
    }

    static class Wanderer implements Runnable {
        final Random random;
        final boolean nests;
        int steps;
        long digest;

        Wanderer(int seed, int steps, boolean nests) {
            this.random = new Random(seed);
            this.steps = steps;
            this.nests = nests;
        }

        /** Keeps a value of each kind across its calls. */
        long visit(int depth) throws Throwable {
            int[] object = {depth};
            Gc.sink = object;
            double real = depth / 4.0;
            long sum = 0;
            while (steps-- > 0) {
                int choice = random.nextInt(1000);
                if (choice < 300) {
                    YIELD.invokeExact();
                } else if (choice < (depth < 150 ? 800 : 600)) {
                    try {
                        sum = sum * 31 + visit(depth + 1);
                    } catch (Retreat retreat) {
                        if (retreat.depth < depth) {
                            throw retreat;
                        }
                    }
                } else if (choice < 990) {
                    if (depth > 0) {
                        break;
                    }
                } else {
                    sum += rarely(choice - 990, depth);
                }
            }
            return sum + object[0] + (long) (real * 8);
        }

        long rarely(int choice, int depth) {
            return switch (choice) {
                case 0, 1 -> depth > 40 ? retreat(depth - 40) : 0;
                case 2, 3 -> visits(StackWalker.getInstance());
                case 4 -> {
                    Gc.sink = new byte[400_000];
                    yield 0;
                }
                case 5 -> nests ? drive(new Wanderer(depth, 300, false)) : 0;
                default -> 0;
            };
        }

        static long retreat(int depth) {
            throw new Retreat(depth);
        }

        @Override
        public void run() {
            try {
                digest = visit(0);
            } catch (Throwable thrown) {
                throw new AssertionError(thrown);
            }
        }
    }

    static long visits(StackWalker walker) {
        return walker.walk(frames -> frames.filter(frame -> frame.getMethodName().equals("visit")).count());
    }

    static long drive(Wanderer wanderer) {
        Object continuation = create(CONTINUATION, SCOPE, wanderer);
        long seen = 0;
        for (int yields = 1; !(boolean) call(continuation, "isDone"); yields++) {
            if (yields % 64 == 0) {
                seen += visits((StackWalker) call(continuation, "stackWalker"));
            }
            call(continuation, "run");
        }
        return wanderer.digest * 31 + seen;
    }

    public static void main(String[] args) {
        for (int seed = 0; seed < 4; seed++) {
            show("digest", drive(new Wanderer(seed, 5000, true)));
        }
    }
}

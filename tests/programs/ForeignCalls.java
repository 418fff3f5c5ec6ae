// jdk: 21
// options: --enable-preview --enable-native-access=ALL-UNNAMED
// modes: default xint gc
import static java.lang.foreign.MemoryLayout.sequenceLayout;
import static java.lang.foreign.MemoryLayout.structLayout;
import static java.lang.foreign.ValueLayout.*;
import static support.Out.show;

import java.lang.foreign.*;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import support.Out;

/** Downcalls into the C library, and upcalls from it. It keeps to the API that JDK 21's preview already had. */
@SuppressWarnings({"preview", "restricted"})
public class ForeignCalls {
    static final Linker LINKER = Linker.nativeLinker();
    static final Arena ARENA = Arena.global();
    static final MethodHandle LABS = function("labs", FunctionDescriptor.of(JAVA_LONG, JAVA_LONG));
    static volatile Thread caller;

    static MethodHandle function(String name, FunctionDescriptor descriptor, Linker.Option... options) {
        return LINKER.downcallHandle(LINKER.defaultLookup().find(name).orElseThrow(), descriptor, options);
    }

    static MemorySegment callback(String name, FunctionDescriptor descriptor, Arena arena) throws Exception {
        var target = MethodHandles.lookup().findStatic(ForeignCalls.class, name, descriptor.toMethodType());
        return LINKER.upcallStub(target, descriptor, arena);
    }

    static MemorySegment copy(MemorySegment heap) {
        return ARENA.allocate(heap.byteSize(), 8).copyFrom(heap);
    }

    static MemorySegment string(String text) {
        return copy(MemorySegment.ofArray((text + '\0').getBytes(StandardCharsets.UTF_8)));
    }

    static void scalars() throws Throwable {
        show("strlen", (long) function("strlen", FunctionDescriptor.of(JAVA_LONG, ADDRESS)).invokeExact(string("four")));
        show("ldexp", function("ldexp", FunctionDescriptor.of(JAVA_DOUBLE, JAVA_DOUBLE, JAVA_INT)).invoke(3.0, -2));
        show("fmaxf", function("fmaxf", FunctionDescriptor.of(JAVA_FLOAT, JAVA_FLOAT, JAVA_FLOAT)).invoke(-1f, 2.5f));
        long sum = 0;
        for (long i = 0; i < 20_000; i++) {
            sum += (long) LABS.invokeExact(-i << 20);
        }
        show("labs", sum);
    }

    static void structures() throws Throwable {
        var quotient = structLayout(JAVA_LONG, JAVA_LONG);
        var ldiv = function("ldiv", FunctionDescriptor.of(quotient, JAVA_LONG, JAVA_LONG));
        show("ldiv", ((MemorySegment) ldiv.invoke(ARENA, -47L << 33, 5L)).toArray(JAVA_LONG));
        var complex = structLayout(JAVA_DOUBLE, JAVA_DOUBLE);
        var conj = function("conj", FunctionDescriptor.of(complex, complex));
        var conjugate = (MemorySegment) conj.invoke(ARENA, copy(MemorySegment.ofArray(new double[] {3, 4})));
        show("conj", conjugate.toArray(JAVA_DOUBLE));

        // Each goes down to C and straight up again: in one register, in both kinds, and in memory.
        var bytes = copy(MemorySegment.ofArray("0123456789abcdefghijklmnopqrstuvwxyzABCD".getBytes("UTF-8")));
        for (var layout : List.of(structLayout(sequenceLayout(3, JAVA_BYTE)), structLayout(JAVA_DOUBLE, JAVA_LONG),
                structLayout(JAVA_INT, JAVA_INT, JAVA_FLOAT), structLayout(sequenceLayout(5, JAVA_LONG)))) {
            var descriptor = FunctionDescriptor.of(layout, layout);
            var echo = LINKER.upcallStub(MethodHandles.identity(MemorySegment.class), descriptor, ARENA);
            var result = LINKER.downcallHandle(echo, descriptor).invoke(ARENA, bytes.asSlice(0, layout.byteSize()));
            show("echo", new String(((MemorySegment) result).toArray(JAVA_BYTE), "UTF-8"));
        }
    }

    /** More of each kind than there are registers. */
    static void variadics() throws Throwable {
        var buffer = ARENA.allocate(200);
        var descriptor = FunctionDescriptor.of(JAVA_INT, ADDRESS, JAVA_LONG, ADDRESS);
        List<Object> arguments = new ArrayList<>(List.of(buffer, 200L, string("%d %.1f ".repeat(10))));
        for (int i = 0; i < 10; i++) {
            descriptor = descriptor.appendArgumentLayouts(JAVA_INT, JAVA_DOUBLE);
            arguments.addAll(List.of(-i, i + 0.5));
        }
        int length = (int) function("snprintf", descriptor, Linker.Option.firstVariadicArg(3))
                .invokeWithArguments(arguments);
        show("snprintf", new String(buffer.asSlice(0, length).toArray(JAVA_BYTE), "UTF-8"));
    }

    static void errno() throws Throwable {
        var state = ARENA.allocate(Linker.Option.captureStateLayout());
        var close = function("close", FunctionDescriptor.of(JAVA_INT, JAVA_INT), Linker.Option.captureCallState("errno"));
        show("close", close.invoke(state, -1), state.get(JAVA_INT, 0));
    }

    static short mix(boolean z, byte b, char c, short s, int i, long j, long k, byte l, float f, double d) {
        show("mix", z, b, c, s, i, j, k, l, f, d);
        System.gc();
        return -2;
    }

    static int compare(MemorySegment left, MemorySegment right) {
        return Integer.compare(left.get(JAVA_INT, 0), right.get(JAVA_INT, 0));
    }

    static long start(long argument) {
        caller = Thread.currentThread();
        return argument + 1;
    }

    static void upcalls() throws Throwable {
        var mixed = FunctionDescriptor.of(JAVA_SHORT, JAVA_BOOLEAN, JAVA_BYTE, JAVA_CHAR, JAVA_SHORT, JAVA_INT,
                JAVA_LONG, JAVA_LONG, JAVA_BYTE, JAVA_FLOAT, JAVA_DOUBLE);
        show("mixed", LINKER.downcallHandle(callback("mix", mixed, ARENA), mixed)
                .invoke(true, (byte) -1, 'c', (short) -3, -4, 5L << 40, -6L, (byte) -7, 8.5f, -9.25));

        var element = ADDRESS.withTargetLayout(JAVA_INT);
        var numbers = copy(MemorySegment.ofArray(new java.util.Random(1).ints(500).toArray()));
        function("qsort", FunctionDescriptor.ofVoid(ADDRESS, JAVA_LONG, JAVA_LONG, ADDRESS))
                .invoke(numbers, 500L, 4L, callback("compare", FunctionDescriptor.of(JAVA_INT, element, element), ARENA));
        show("qsort", Arrays.hashCode(numbers.toArray(JAVA_INT)));

        var unary = FunctionDescriptor.of(JAVA_LONG, JAVA_LONG);
        var word = ARENA.allocate(JAVA_LONG);
        function("pthread_create", FunctionDescriptor.of(JAVA_INT, ADDRESS, ADDRESS, ADDRESS, JAVA_LONG))
                .invoke(word, MemorySegment.NULL, callback("start", unary, ARENA), 41L);
        function("pthread_join", FunctionDescriptor.of(JAVA_INT, JAVA_LONG, ADDRESS)).invoke(word.get(JAVA_LONG, 0), word);
        show("native thread", word.get(JAVA_LONG, 0), caller.isDaemon(), caller.isAlive());

        // More than fit in a page, twice, so that some are reused.
        var call = LINKER.downcallHandle(unary);
        for (int round = 0; round < 2; round++) {
            long sum = 0;
            try (var arena = Arena.ofConfined()) {
                for (long i = 0; i < 300; i++) {
                    var constant = MethodHandles.dropArguments(MethodHandles.constant(long.class, i + round), 0, long.class);
                    sum += (long) call.invokeExact(LINKER.upcallStub(constant, unary, arena), 0L);
                }
            }
            show("many", sum);
        }

        var start = callback("start", unary, ARENA);
        Thread.ofVirtual().start(() -> Out.attempt("virtual thread", () -> call.invoke(start, 1L))).join();
        show("its upcall", caller.isVirtual());
    }

    public static void main(String[] args) throws Throwable {
        scalars();
        structures();
        variadics();
        errno();
        upcalls();
    }
}

import com.sun.jna.*;
import com.sun.jna.ptr.LongByReference;
import java.util.Arrays;

public class Calls {
    public interface Comparison extends Callback {
        int invoke(Pointer left, Pointer right);
    }

    public interface Start extends Callback {
        long invoke(long argument);
    }

    @Structure.FieldOrder({"quotient", "remainder"})
    public static class Division extends Structure implements Structure.ByValue {
        public long quotient, remainder;
    }

    public interface C extends Library {
        int snprintf(byte[] buffer, long size, String format, Object... arguments);
        void qsort(int[] base, long count, long size, Comparison comparison);
        Division ldiv(long dividend, long divisor);
        int close(int descriptor) throws LastErrorException;
        int pthread_create(LongByReference thread, Pointer attributes, Start start, long argument);
        int pthread_join(long thread, LongByReference result);
    }

    static native double cbrt(double x);

    public static void main(String[] args) {
        Native.register(Calls.class, "m");
        C c = Native.load("c", C.class);
        byte[] buffer = new byte[64];
        c.snprintf(buffer, buffer.length, "%s %d %.2f", "text", 7, cbrt(27));
        int[] numbers = {5, -1, 3, 0};
        c.qsort(numbers, numbers.length, 4, (left, right) -> left.getInt(0) - right.getInt(0));
        System.out.println(Native.toString(buffer) + Arrays.toString(numbers) + c.ldiv(47, 5).remainder);
        try {
            c.close(-1);
        } catch (LastErrorException e) {
            System.out.println(e.getErrorCode());
        }
        var word = new LongByReference();
        Start start = argument -> argument + 1;
        c.pthread_create(word, null, start, 41);
        c.pthread_join(word.getValue(), word);
        java.lang.ref.Reference.reachabilityFence(start);
        System.out.println(word.getValue());
    }
}

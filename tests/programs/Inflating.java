import java.nio.ByteBuffer;
import java.util.*;
import java.util.zip.*;

/** The VM's inflater gives the JDK's bytes, counts, checksums and errors. */
public class Inflating {
    static final byte[] DICTIONARY = "the quick brown fox".getBytes();

    static byte[] text(int length) {
        var random = new Random(length);
        byte[] bytes = new byte[length];
        for (int i = 0; i < length; i++) bytes[i] = i > 9 && random.nextInt(8) > 0 ? bytes[i - 9] : (byte) random.nextInt();
        return bytes;
    }

    static byte[] deflate(byte[] bytes, boolean raw, int level, boolean dictionary) {
        var deflater = new Deflater(level, raw);
        if (dictionary) deflater.setDictionary(DICTIONARY);
        deflater.setInput(bytes);
        deflater.finish();
        byte[] out = new byte[bytes.length + 1000];
        // Three more bytes follow the stream.
        return Arrays.copyOf(out, deflater.deflate(out) + 3);
    }

    static ByteBuffer buffer(int length, boolean direct) {
        return direct ? ByteBuffer.allocateDirect(length) : ByteBuffer.allocate(length);
    }

    static String state(Inflater it) {
        return List.of(it.finished(), it.needsDictionary(), it.getRemaining(), it.getAdler(), it.getBytesWritten()).toString();
    }

    public static void main(String[] arguments) throws Exception {
        for (int length : new int[] {0, 5000, 600_000}) {
            byte[] text = text(length);
            for (int choice = 0; choice < 16; choice++) {
                boolean raw = (choice & 1) != 0;
                byte[] packed = deflate(text, raw, (choice & 2) != 0 ? 0 : 1, false);
                var inflater = new Inflater(raw);
                inflater.setInput(buffer(packed.length, (choice & 4) != 0).put(packed).flip());
                ByteBuffer out = buffer(length + 1, (choice & 8) != 0);
                System.out.println(inflater.inflate(out) + " " + out.flip().equals(ByteBuffer.wrap(text)) + state(inflater));
                inflater.reset();
                System.out.println(state(inflater));
                inflater.end();
            }
        }

        byte[] text = text(3000), out = new byte[4000], packed = deflate(text, false, 9, true);
        var inflater = new Inflater();
        int written = 0;
        for (int read = 0; !inflater.finished(); written += inflater.inflate(out, written, 7)) {
            if (inflater.needsDictionary()) {
                System.out.println(state(inflater));
                try {
                    inflater.setDictionary(text);
                } catch (IllegalArgumentException e) {
                    System.out.println(e.getClass());
                }
                inflater.setDictionary(DICTIONARY);
            } else if (inflater.needsInput()) {
                inflater.setInput(packed, read++, 1);
            }
        }
        System.out.println(Arrays.equals(text, Arrays.copyOf(out, written)) + " " + inflater.getAdler() + " " + inflater.inflate(out));

        packed = deflate(text, false, 9, false);
        for (int i = 0; i < packed.length; i += i < 100 ? 1 : 17) {
            byte[] damaged = packed.clone();
            damaged[i] ^= (byte) (1 << i % 8);
            inflater.reset();
            inflater.setInput(damaged);
            try {
                System.out.println(inflater.inflate(out) + " " + inflater.finished());
            } catch (DataFormatException e) {
                System.out.println(i + " " + e.getMessage());
            }
        }
    }
}

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static support.Out.explains;
import static support.Out.show;

import java.util.Arrays;
import java.util.Locale;
import support.Digest;

/** Literals, interning, concatenation, and the string methods that a VM is likely to replace with its own code. */
public class Strings {
    static class Other {
        static String literal = "shared \u20AC";
    }

    static String concat(boolean z, byte b, char c, short s, int i, long l, float f, double d, Object o) {
        return z + "|" + b + c + s + "\1" + i + l + "\2" + f + d + o;
    }

    /** Lengths and positions straddle every vector width, in both the Latin-1 and the UTF-16 form. */
    static Digest search(char filler, char needle) {
        Digest digest = new Digest();
        for (int length : new int[] {1, 2, 7, 8, 9, 15, 16, 17, 31, 32, 33, 65}) {
            String plain = String.valueOf(filler).repeat(length);
            for (int at = 0; at < length; at++) {
                char[] chars = plain.toCharArray();
                chars[at] = needle;
                String text = new String(chars);
                digest.add(text.indexOf(needle) + 100 * text.indexOf(needle, length / 2));
                digest.add(text.lastIndexOf(filler));
                digest.add(text.indexOf(new String(new char[] {filler, needle})));
                digest.add(text.compareTo(plain) + 100_000L * plain.compareTo(text.substring(0, at)));
                digest.add(text.equals(plain) || !text.equals(new String(chars)));
                digest.add(text.hashCode());
                digest.add(Arrays.hashCode(text.getBytes(UTF_8)) + Arrays.hashCode(text.getBytes(ISO_8859_1)));
                digest.add(new String(text.getBytes(UTF_8), UTF_8).equals(text));
                digest.add(Arrays.mismatch(chars, plain.toCharArray()));
            }
        }
        return digest;
    }

    public static void main(String[] args) {
        String built = new StringBuilder("shared ").append('\u20AC').toString();
        String fresh = new StringBuilder("never a ").append("literal").toString();
        show("interning", Other.literal == "shared \u20AC", built == Other.literal, built.intern() == Other.literal,
                fresh.intern() == fresh);
        System.gc();
        show("interning survives collection", new String(fresh).intern() == fresh);
        show("modified UTF-8", "\0\u007F\u0080\u00FF\u0100\u07FF\u0800\uD83D\uDE00\uD800\uFFFF".chars().toArray());

        show("concat",
                concat(true, (byte) -1, '\u03A9', (short) 2, Integer.MIN_VALUE, Long.MIN_VALUE, 1e10f, -0.0, null));
        int length = 0;
        for (int i = 0; i < 2000; i++) {
            length += ("a" + i + ':' + (i * 1_000_003L) + (i % 100 == 99 ? built : null)).length();
        }
        show("hot concat", length);

        show("search", search('a', 'b'), search('a', '\u00E9'), search('\u00FF', '\u01FF'), search('\u4E2D', '-'));
        show("case", "Stra\u00DFe".toUpperCase(Locale.ROOT), "\u03A3\u03A3".toLowerCase(Locale.ROOT));
        show("charsets", "\uD83D\uDE00".getBytes(UTF_16BE), new String(new byte[] {'a', -61}, UTF_8));
        show("regex", "a1b22c333".replaceAll("(\\d)\\1+", "<$1>"), "x, y,z".split(",\\s*"));
        show("format", String.format(Locale.ROOT, "%5d|%-4s|%08.3f|%x", 42, "ab", Math.PI, -1L));
        explains("charAt", () -> built.charAt(8));
        explains("substring", () -> built.substring(3, 2));
    }
}

// skip: xcomp gc
import static support.Out.show;

import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Random;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;
import support.Digest;

/** The parts of the library that have fast paths of their own, at every length around those paths' edges. */
public class JitLibrary {
    static final Random RANDOM = new Random(3);

    static void strings(Digest digest, int length) {
        char[] chars = new char[length];
        for (int i = 0; i < length; i++) {
            chars[i] = (char) ('a' + RANDOM.nextInt(3));
        }
        String plain = new String(chars);
        for (char odd : new char[] {'a', 'z', '\u00e9', '\u20ac'}) {
            char[] changed = chars.clone();
            if (length > 0) {
                changed[RANDOM.nextInt(length)] = odd;
            }
            String other = new String(changed), tail = other.substring(length / 2);
            digest.add(plain.equals(other));
            digest.add(plain.compareTo(other) + 7 * other.compareTo(plain + odd) + 49 * other.compareTo(other + "x"));
            digest.add(other.hashCode() + Arrays.hashCode(other.toCharArray()) + Arrays.mismatch(chars, changed));
            digest.add(other.indexOf(odd) + 1000 * other.indexOf('c', length / 3));
            digest.add(plain.indexOf(tail) + 1000 * other.indexOf("cab", length / 3) + other.indexOf("", length));
            // The bytes of the pattern also lie across two characters of the text.
            String straddled = "\u6100\u6200".repeat(length / 4) + "\u20ac" + other;
            digest.add(straddled.indexOf("ab") + 1000 * straddled.indexOf(tail, 3) + straddled.indexOf("\u20aca"));
            digest.add(new StringBuilder(other).delete(length / 2, length).indexOf(tail));
            byte[] encoded = other.getBytes(StandardCharsets.UTF_8);
            digest.add(Arrays.hashCode(encoded) + Arrays.hashCode(other.getBytes(StandardCharsets.ISO_8859_1)));
            digest.add(new String(encoded, StandardCharsets.UTF_8).equals(other));
            digest.add(StandardCharsets.US_ASCII.encode(other).hashCode());
            Arrays.fill(encoded, length / 5, length - length / 7, (byte) odd);
            digest.add(Arrays.hashCode(encoded));
        }
    }

    static byte[] bytes(int length) {
        byte[] bytes = new byte[length];
        RANDOM.nextBytes(bytes);
        return bytes;
    }

    /** Encrypts in uneven parts, and decrypts in one. */
    static void cipher(String transformation, int keyBytes, byte[] iv, int length) throws Exception {
        SecretKeySpec key = new SecretKeySpec(bytes(keyBytes), transformation.split("/")[0]);
        var parameters = iv == null ? null
                : transformation.contains("GCM") ? new GCMParameterSpec(128, iv) : new IvParameterSpec(iv);
        Cipher cipher = Cipher.getInstance(transformation);
        cipher.init(Cipher.ENCRYPT_MODE, key, parameters);
        byte[] text = bytes(length), sealed = new byte[cipher.getOutputSize(length)];
        int written = cipher.update(text, 0, length / 7, sealed);
        written += cipher.update(text, length / 7, length / 3, sealed, written);
        cipher.doFinal(text, length / 7 + length / 3, length - length / 7 - length / 3, sealed, written);
        cipher.init(Cipher.DECRYPT_MODE, key, parameters);
        show(transformation, keyBytes, length, Arrays.hashCode(sealed), Arrays.equals(cipher.doFinal(sealed), text));
    }

    public static void main(String[] args) throws Exception {
        Digest digest = new Digest();
        for (int round = 0; round < 3; round++) {
            for (int length = 400; length >= 0; length -= length > 70 ? 7 : 1) {
                strings(digest, length);
            }
        }
        show("strings", digest);

        byte[] aboutToWrap = new byte[16];
        Arrays.fill(aboutToWrap, (byte) -1);
        aboutToWrap[15] = -3;
        for (int length : new int[] {0, 1, 16, 47, 1024, 9001}) {
            cipher("AES/GCM/NoPadding", 16, bytes(12), length);
            cipher("AES/GCM/NoPadding", 32, bytes(20), length);
            cipher("AES/CTR/NoPadding", 24, aboutToWrap, length);
            cipher("AES/CBC/PKCS5Padding", 32, bytes(16), length);
            cipher("AES/ECB/PKCS5Padding", 16, null, length);
            cipher("DESede/ECB/PKCS5Padding", 24, null, length % 100);
            cipher("DESede/CBC/PKCS5Padding", 24, bytes(8), length % 100);
            cipher("DESede/CTR/NoPadding", 24, Arrays.copyOfRange(aboutToWrap, 8, 16), length % 100);
        }

        double[] edges = {Double.NaN, Double.NEGATIVE_INFINITY, -2, -1, -0.0, 0, 1, 4, Double.POSITIVE_INFINITY};
        for (double base : edges) {
            show("pow", base, Arrays.stream(edges).map(exponent -> Math.pow(base, exponent)).toArray());
        }
        double signalling = Double.longBitsToDouble(0x7ff0000000000001L);
        show("pow", Math.pow(signalling, 0), Math.pow(signalling, -0.0), Math.pow(1, signalling));
    }
}

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import org.apache.commons.compress.compressors.CompressorException;
import org.apache.commons.compress.compressors.CompressorStreamFactory;

/** Commons Compress packs and unpacks text in formats that are implemented in Java. */
public class CompressApp {
    public static void main(String[] args) throws IOException, CompressorException {
        byte[] text = new Corpus().words(Integer.parseInt(args[0])).getBytes(StandardCharsets.UTF_8);
        CompressorStreamFactory factory = new CompressorStreamFactory();
        for (String format : new String[] {"bzip2", "xz", "snappy-framed"}) {
            ByteArrayOutputStream sink = new ByteArrayOutputStream();
            try (OutputStream out = factory.createCompressorOutputStream(format, sink)) {
                out.write(text);
            }
            byte[] packed = sink.toByteArray();
            InputStream in = factory.createCompressorInputStream(format, new ByteArrayInputStream(packed));
            byte[] unpacked = in.readAllBytes();
            System.out.println(format + " " + Arrays.hashCode(packed) + " " + Arrays.equals(text, unpacked));
        }
    }
}

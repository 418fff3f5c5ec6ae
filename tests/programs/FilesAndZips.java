import static support.Out.explains;
import static support.Out.fails;
import static support.Out.show;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.RandomAccessFile;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Random;
import java.util.zip.Adler32;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import java.util.zip.Checksum;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import java.util.zip.Inflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;
import support.Threads;

/** The JDK's native libraries for files and compression, and the JNI calls that they make. */
public class FilesAndZips {
    static void files() throws Exception {
        Path dir = Path.of("a/b");
        Files.createDirectories(dir);
        Path text = Files.writeString(dir.resolve("t\u00E9xt"), "one\ntw\u00F6\n");
        try (var out = new FileOutputStream(text.toFile(), true)) {
            out.write(new byte[] {'3', '\n'});
        }
        try (var in = new FileInputStream(text.toFile())) {
            show("stream", in.available(), in.skip(4), in.readAllBytes(), in.read());
        }
        try (var file = new RandomAccessFile("a/random", "rw")) {
            file.seek(100);
            file.writeLong(-2);
            file.seek(104);
            show("random access", file.readInt(), file.length());
            fails("past the end", file::readInt);
        }
        Path link = Files.createSymbolicLink(Path.of("a/link"), Path.of("random"));
        Path copy = Files.move(Files.copy(text, Path.of("copy")), dir.resolve("moved"));
        Files.setLastModifiedTime(copy, FileTime.fromMillis(86_400_000));
        Files.setPosixFilePermissions(copy, PosixFilePermissions.fromString("rw-r-----"));
        show("attributes", Files.readAllLines(copy), copy.toFile().lastModified(), Files.size(link),
                PosixFilePermissions.toString(Files.getPosixFilePermissions(copy)), link.toRealPath().getFileName());
        try (var tree = Files.walk(Path.of("a"))) {
            show("tree", tree.sorted().toList(), new File("a").list().length);
        }
        explains("absent", () -> new FileInputStream("absent").close());
        explains("not empty", () -> Files.delete(dir));
        explains("exists", () -> Files.createFile(text));
    }

    static byte[] roundTrip(byte[] data) throws Exception {
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        try (var out = new GZIPOutputStream(packed)) {
            out.write(data);
        }
        return new GZIPInputStream(new ByteArrayInputStream(packed.toByteArray())).readAllBytes();
    }

    static void zips() throws Exception {
        byte[] data = new byte[50_001];
        Random random = new Random(1);
        for (int i = 0; i < data.length; i++) {
            data[i] = (byte) (random.nextInt(8) * 31);
        }
        for (Checksum checksum : new Checksum[] {new CRC32(), new CRC32C(), new Adler32()}) {
            checksum.update(7);
            checksum.update(data, 3, data.length - 3);
            show("checksum", checksum.getValue());
        }
        show("SHA-256", HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(data)));

        // zlib works on the arrays in place, inside JNI critical sections, while other threads collect.
        Threads.race(3, () -> {
            boolean same = true;
            for (int i = 0; i < 3; i++) {
                same &= Arrays.equals(data, roundTrip(data.clone()));
                System.gc();
            }
            show("gzip", same);
        });
        Inflater inflater = new Inflater();
        inflater.setInput(new byte[] {1, 2, 3});
        explains("corrupt", () -> inflater.inflate(new byte[8]));

        try (var out = new ZipOutputStream(new FileOutputStream("archive.zip"))) {
            out.putNextEntry(new ZipEntry("dir/data"));
            out.write(data);
        }
        try (var zip = new ZipFile("archive.zip"); var system = FileSystems.newFileSystem(Path.of("archive.zip"))) {
            ZipEntry entry = zip.getEntry("dir/data");
            show("zip", entry.getCrc(), Arrays.equals(data, zip.getInputStream(entry).readAllBytes()),
                    Files.size(system.getPath("dir/data")));
        }
    }

    public static void main(String[] args) throws Exception {
        files();
        zips();
    }
}

package support;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Writes class files that javac would not. {@link Code} describes the text of a method.
 *
 * <p>It computes no stack maps, so a class whose code branches must declare them or ask for {@link #old()}.
 */
public final class Asm {
    public static final int PACKAGE = 0;
    public static final int PUBLIC = 0x1;
    public static final int PRIVATE = 0x2;
    public static final int PROTECTED = 0x4;
    public static final int STATIC = 0x8;
    public static final int FINAL = 0x10;
    public static final int NATIVE = 0x100;
    public static final int INTERFACE = 0x200;
    public static final int ABSTRACT = 0x400;

    public static final String OBJECT = "java/lang/Object";
    public static final int REF_GET_STATIC = 2;
    public static final int REF_INVOKE_STATIC = 6;
    public static final int REF_INVOKE_SPECIAL = 7;

    public final String name;
    private final String superclass;
    private final String[] interfaces;
    private int version = 61;
    private int flags = PUBLIC;

    private final Bytes pool = new Bytes();
    private final Map<String, Integer> indices = new HashMap<>();
    private int poolCount = 1;
    private final List<Bytes> fields = new ArrayList<>();
    private final List<Bytes> methods = new ArrayList<>();
    private final List<Bytes> bootstraps = new ArrayList<>();
    private final List<Bytes> attributes = new ArrayList<>();
    private final List<Bytes> memberAttributes = new ArrayList<>();

    private Asm(String name, String superclass, String[] interfaces) {
        this.name = name;
        this.superclass = superclass;
        this.interfaces = interfaces;
    }

    /** A public class with a public default constructor. */
    public static Asm newClass(String name, String superclass, String... interfaces) {
        String body = String.join("", "aload_0 invokespecial ", superclass, ".<init>()V return");
        return new Asm(name, superclass, interfaces).method(PUBLIC, "<init>()V", body);
    }

    public static Asm newClass(String name) {
        return newClass(name, OBJECT);
    }

    public static Asm newInterface(String name, String... interfaces) {
        return new Asm(name, OBJECT, interfaces).flags(PUBLIC | INTERFACE | ABSTRACT);
    }

    public Asm flags(int flags) {
        this.flags = flags;
        return this;
    }

    public Asm version(int major) {
        version = major;
        return this;
    }

    /** The last version without stack maps, in which {@code jsr} is allowed. */
    public Asm old() {
        return version(49);
    }

    public Asm field(int flags, String name, String descriptor) {
        fields.add(new Bytes().u2(flags, utf8(name), utf8(descriptor)).table(memberAttributes));
        memberAttributes.clear();
        return this;
    }

    /** Adds a method such as {@code "twice(I)I"}. With null for code it has no body. */
    public Asm method(int flags, String signature, String code) {
        int split = signature.indexOf('(');
        Bytes method = new Bytes().u2(flags, utf8(signature.substring(0, split)), utf8(signature.substring(split)));
        if (code != null) {
            memberAttributes.add(named("Code", Code.assemble(this, code)));
        }
        methods.add(method.table(memberAttributes));
        memberAttributes.clear();
        return this;
    }

    /** Adds a public static method. */
    public Asm function(String signature, String code) {
        return method(PUBLIC | STATIC, signature, code);
    }

    /** Adds a class attribute made of two-byte values. */
    public Asm attribute(String name, int... values) {
        attributes.add(named(name, new Bytes().u2(values)));
        return this;
    }

    /** Gives the next field or method an attribute made of two-byte values. */
    public Asm memberAttribute(String name, int... values) {
        memberAttributes.add(named(name, new Bytes().u2(values)));
        return this;
    }

    public byte[] bytes() {
        Bytes body = new Bytes().u2(flags, type(name), type(superclass), interfaces.length);
        for (String implemented : interfaces) {
            body.u2(type(implemented));
        }
        List<Bytes> all = new ArrayList<>(attributes);
        if (!bootstraps.isEmpty()) {
            all.add(named("BootstrapMethods", new Bytes().table(bootstraps)));
        }
        body.table(fields).table(methods).table(all);
        return new Bytes().u4(0xCAFEBABE).u2(0, version, poolCount).add(pool).add(body).toArray();
    }

    Bytes named(String name, Bytes contents) {
        return new Bytes().u2(utf8(name)).u4(contents.size()).add(contents);
    }

    // Each of the following returns the index of a constant pool entry (JVMS 4.4).

    public int utf8(String ascii) {
        return entry(1, new Bytes().u2(ascii.length()).ascii(ascii));
    }

    public int number(int value) {
        return entry(3, new Bytes().u4(value));
    }

    public int type(String name) {
        return entry(7, new Bytes().u2(utf8(name)));
    }

    public int string(String text) {
        return entry(8, new Bytes().u2(utf8(text)));
    }

    /** Takes {@code Owner.field:I}, {@code Owner.method()V} or, for an interface's method, {@code Owner#method()V}. */
    public int member(String text) {
        int split = Math.max(text.indexOf('.'), text.indexOf('#'));
        int tag = text.contains(":") ? 9 : text.charAt(split) == '.' ? 10 : 11;
        return entry(tag, new Bytes().u2(type(text.substring(0, split)), nameAndType(text.substring(split + 1))));
    }

    public int handle(int kind, String member) {
        return entry(15, new Bytes().u1(kind).u2(member(member)));
    }

    public int methodType(String descriptor) {
        return entry(16, new Bytes().u2(utf8(descriptor)));
    }

    /** A dynamic constant such as {@code name:I}, or a call site such as {@code name()V}. */
    public int dynamic(String signature, String bootstrap, int... arguments) {
        bootstraps.add(new Bytes().u2(handle(REF_INVOKE_STATIC, bootstrap), arguments.length).u2(arguments));
        return entry(signature.contains(":") ? 17 : 18, new Bytes().u2(bootstraps.size() - 1, nameAndType(signature)));
    }

    private int nameAndType(String text) {
        int end = Math.max(text.indexOf(':'), text.indexOf('('));
        String descriptor = text.substring(text.charAt(end) == ':' ? end + 1 : end);
        return entry(12, new Bytes().u2(utf8(text.substring(0, end)), utf8(descriptor)));
    }

    private int entry(int tag, Bytes contents) {
        Bytes entry = new Bytes().u1(tag).add(contents);
        Integer known = indices.putIfAbsent(entry.toString(), poolCount);
        if (known != null) {
            return known;
        }
        pool.add(entry);
        return poolCount++;
    }
}

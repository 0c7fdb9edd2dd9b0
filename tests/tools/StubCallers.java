import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.classfile.*;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.reflect.AccessFlag;
import java.nio.file.Path;
import java.util.*;

/**
 * Whether a Java method can call one of the JVM's stubs or runtime routines.
 *
 * Such a routine replaces a call to an intrinsic. A method can call it if its bytecode calls that intrinsic, or gets
 * there through a few calls that the compiler may have inlined. Routines that are not listed here, such as the
 * collector's barriers, are not judged.
 */
final class StubCallers {
    static final int DEEPEST_INLINING = 4;

    /** Patterns for a routine, and for the CLASS.METHOD that it replaces. */
    static final String[][] INTRINSICS = {
        {".*montgomery_square", ".*/BigInteger\\.implMontgomerySquare"},
        {".*montgomery_multiply", ".*/BigInteger\\.implMontgomeryMultiply"},
        {"multiplyToLen", ".*/BigInteger\\.(implM|m)ultiplyToLen"},
        {"squareToLen", ".*/BigInteger\\.implSquareToLen"},
        {"mulAdd", ".*/BigInteger\\.implMulAdd"},
        {"bigInteger(Left|Right)ShiftWorker", ".*/BigInteger\\.shift(Left|Right)ImplWorker"},
        {"\\w+_arraycopy\\w*", ".*/(System\\.arraycopy|Arrays\\.copyOf(Range)?|Unsafe\\.copyMemory0?)|.*\\.clone"
                                   + "|.*/String(Builder|Buffer)\\.toString|.*/StringUTF16\\.(toBytes|getChars)"},
        {"(md5|sha\\d+)_implCompress", ".*\\.implCompress0?"},
        {"(md5|sha\\d+)_implCompressMB", ".*\\.implCompressMultiBlock0?"},
        {"aescrypt_(en|de)cryptBlock", ".*\\.(implEn|implDe|en|de)cryptBlock"},
        {"cipherBlockChaining_\\w+", ".*/CipherBlockChaining\\.impl(En|De)crypt"},
        {"electronicCodeBook_\\w+", ".*\\.implECB(En|De)crypt"},
        {"counterMode_AESCrypt", ".*\\.implCrypt"},
        {"galoisCounterMode_AESCrypt", ".*\\.implGCMCrypt0"},
        {"ghash_processBlocks", ".*/GHASH\\.processBlocks"},
        {"updateBytesCRC32", ".*/CRC32\\.update(Bytes|ByteBuffer)0?"},
        {"updateBytesAdler32", ".*/Adler32\\.update(Bytes|ByteBuffer)"},
        {"implEncode|encodeBlock", ".*\\.encodeBlock"},
        {"implDecode|decodeBlock", ".*\\.decodeBlock"},
        {"libm(Sin|Cos|Tan|Log|Exp|Pow)|SharedRuntime::d(sin|cos|tan|log|exp|pow)",
         ".*Math\\.(sin|cos|tan|log|exp|pow)"},
        {"os::javaTimeNanos", ".*/System\\.nanoTime"},
    };

    /** The bytecode names only the base class. These are the subclasses that the JDK's own calls go to. */
    static final Map<String, List<String>> SUBCLASSES =
        Map.of("java/security/MessageDigest", List.of("java/security/MessageDigest$Delegate"),
               "java/security/MessageDigestSpi", List.of("sun/security/provider/DigestBase"),
               "sun/security/provider/DigestBase",
               List.of("sun/security/provider/MD5", "sun/security/provider/SHA", "sun/security/provider/SHA2",
                       "sun/security/provider/SHA5"),
               "java/util/zip/Checksum", List.of("java/util/zip/CRC32", "java/util/zip/Adler32"),
               "com/sun/crypto/provider/FeedbackCipher",
               List.of("com/sun/crypto/provider/CipherBlockChaining", "com/sun/crypto/provider/CounterMode",
                       "com/sun/crypto/provider/ElectronicCodeBook", "com/sun/crypto/provider/GaloisCounterMode"));

    /** Any code may use these, so a call whose target the bytecode leaves open may lead to one. */
    static final String COMMON = ".*(arraycopy|nanoTime|Math).*";

    record Method(String owner, String name) {}

    static final Map<String, Optional<ClassModel>> classes = new HashMap<>();
    static final Map<String, Optional<String>> replaced = new HashMap<>();
    static final Map<List<String>, Boolean> verdicts = new HashMap<>();
    static long checked;

    static Optional<ClassModel> parse(String className) {
        try {
            Path file = CheckStacks.find(className);
            return file == null ? Optional.empty() : Optional.of(ClassFile.of().parse(file));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** What all overloads call, and where else a call by this name may go. */
    static void addCallees(Method method, Set<Method> callees, Deque<Method> sameDepth) {
        ClassModel model = classes.computeIfAbsent(method.owner, StubCallers::parse).orElse(null);
        if (model == null)
            return;
        List<MethodModel> overloads =
            model.methods().stream().filter(m -> m.methodName().equalsString(method.name)).toList();
        if (overloads.isEmpty())
            model.superclass().ifPresent(parent -> sameDepth.add(new Method(parent.asInternalName(), method.name)));
        for (String subclass : SUBCLASSES.getOrDefault(method.owner, List.of()))
            sameDepth.add(new Method(subclass, method.name));
        for (MethodModel overload : overloads)
            for (CodeElement element : overload.code().map(CodeModel::elementList).orElse(List.of()))
                if (element instanceof InvokeInstruction call)
                    callees.add(new Method(call.owner().asInternalName(), call.name().stringValue()));
    }

    static boolean isOpen(Method method) {
        return classes.computeIfAbsent(method.owner, StubCallers::parse)
            .map(model
                 -> model.flags().has(AccessFlag.INTERFACE) ||
                        model.methods().stream().anyMatch(
                            m -> m.methodName().equalsString(method.name) && m.flags().has(AccessFlag.ABSTRACT)))
            .orElse(true);
    }

    static boolean reaches(Method from, String intrinsic) {
        boolean isCommon = intrinsic.matches(COMMON);
        Set<Method> seen = new HashSet<>(), callees = Set.of(from);
        for (int depth = 0; depth <= DEEPEST_INLINING + 1; depth++) {
            Deque<Method> level = new ArrayDeque<>(callees);
            callees = new HashSet<>();
            for (Method method; (method = level.poll()) != null;) {
                if (!seen.add(method))
                    continue;
                if ((method.owner + "." + method.name).matches(intrinsic) || (isCommon && isOpen(method)))
                    return true;
                addCallees(method, callees, level);
            }
        }
        return false;
    }

    static Optional<String> intrinsicOf(String routine) {
        return Arrays.stream(INTRINSICS).filter(pair -> routine.matches(pair[0])).map(pair -> pair[1]).findFirst();
    }

    static boolean canCall(String className, String methodName, String routine) {
        String intrinsic = replaced.computeIfAbsent(routine, StubCallers::intrinsicOf).orElse(null);
        if (intrinsic == null || classes.computeIfAbsent(className, StubCallers::parse).isEmpty())
            return true;
        checked++;
        return verdicts.computeIfAbsent(List.of(className, methodName, intrinsic),
                                        key -> reaches(new Method(className, methodName), intrinsic));
    }
}

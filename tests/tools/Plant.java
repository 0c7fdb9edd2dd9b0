import java.io.InputStream;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassTransform;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.CodeElement;
import java.lang.classfile.CodeTransform;
import java.lang.constant.ConstantDescs;
import java.lang.constant.MethodTypeDesc;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Plants a regression in a class of the JDK or of the class path: a method then begins by compiling a pattern so many
 * times. Usage: Plant DIRECTORY a/b/Class.method TIMES.
 */
public class Plant {
    record Waste(int times) implements CodeTransform {
        @Override
        public void atStart(CodeBuilder code) {
            MethodTypeDesc type = MethodTypeDesc.of(ConstantDescs.CD_boolean, ConstantDescs.CD_String);
            for (int i = 0; i < times; i++)
                code.ldc("user@example.com")
                    .ldc("[a-z]+@[a-z]+\\.(com|org)")
                    .invokevirtual(ConstantDescs.CD_String, "matches", type)
                    .pop();
        }

        @Override
        public void accept(CodeBuilder code, CodeElement element) {
            code.with(element);
        }
    }

    public static void main(String[] args) throws Exception {
        int dot = args[1].lastIndexOf('.');
        String file = args[1].substring(0, dot) + ".class", method = args[1].substring(dot + 1);
        Path planted = Path.of(args[0], file);
        try (InputStream original = ClassLoader.getSystemResourceAsStream(file)) {
            ClassTransform change = ClassTransform.transformingMethodBodies(
                each -> each.methodName().equalsString(method), new Waste(Integer.parseInt(args[2])));
            Files.createDirectories(planted.getParent());
            Files.write(planted, ClassFile.of().transformClass(ClassFile.of().parse(original.readAllBytes()), change));
        }
    }
}

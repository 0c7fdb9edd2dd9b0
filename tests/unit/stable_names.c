#include "tests/unit/unit.h"

#include "base/alloc.h"
#include "intern/stable_names.h"

static void assert_stable(const char *name, const char *expected)
{
    char *copy = alloc_printf("%s", name);

    stable_frame_name(copy);
    assert_string_equal(copy, expected);
    stable_frame_name(copy);
    assert_text(copy, expected);
}

TEST(hidden_classes)
{
    assert_stable("a/B$$Lambda$12", "a/B$$Lambda");
    assert_stable("a/B$$Lambda$12+0x0000000800c01234", "a/B$$Lambda");
    assert_stable("a/B$$Lambda+0x800000044", "a/B$$Lambda");
    assert_stable("a/B$$Lambda$7.0x00007f3c18004a00.run_[j]", "a/B$$Lambda.run_[j]");
    assert_stable("a.B$$Lambda$7/1831932724.run:12", "a.B$$Lambda.run:12");
    assert_stable("a.B$$Lambda$7+0x00007f3c18004a00.1831932724.run", "a.B$$Lambda.run");
    assert_stable("java/lang/invoke/LambdaForm$MH+0x00007f00", "java/lang/invoke/LambdaForm$MH");
    assert_stable("java/lang/invoke/LambdaForm$DMH.455659002.invokeStatic",
                  "java/lang/invoke/LambdaForm$DMH.invokeStatic");
}

TEST(reflection_and_proxies)
{
    assert_stable("sun/reflect/GeneratedMethodAccessor17.invoke",
                  "sun/reflect/GeneratedMethodAccessor.invoke");
    assert_stable("a.GeneratedSerializationConstructorAccessor3",
                  "a.GeneratedSerializationConstructorAccessor");
    assert_stable("jdk/proxy2/$Proxy31.find", "jdk/proxy/$Proxy.find");
    assert_stable("com.sun.proxy.$Proxy3[]", "com.sun.proxy.$Proxy[]");
    assert_stable("$Proxy0.run", "$Proxy.run");
    assert_stable("(Ljdk/proxy1/$Proxy4;Ljdk/proxy12/$Proxy5;)V", "(Ljdk/proxy/$Proxy;Ljdk/proxy/$Proxy;)V");
}

TEST(bytecode_libraries)
{
    assert_stable("a/B$$EnhancerBySpringCGLIB$$e8f1c2d7.CGLIB$total$3",
                  "a/B$$EnhancerBySpringCGLIB.CGLIB$total");
    assert_stable("a/B$$EnhancerByCGLIB$$1a2b$$FastClassByCGLIB$$ff00aa11_2.invoke",
                  "a/B$$EnhancerByCGLIB$$FastClassByCGLIB.invoke");
    assert_stable("a/B$$SpringCGLIB$$0.CGLIB$STATICHOOK12", "a/B$$SpringCGLIB.CGLIB$STATICHOOK");
    assert_stable("a/B$$SpringCGLIB$$FastClass$$1.invoke", "a/B$$SpringCGLIB$$FastClass.invoke");
    assert_stable("a/B$ByteBuddy$kQ3xZp0a$auxiliary$Tb7uWn2c.call", "a/B$ByteBuddy$auxiliary.call");
    assert_stable("a/B$MockitoMock$1842173497.size$accessor$YhT5r0Lm", "a/B$MockitoMock.size$accessor");
    assert_stable("a/B$HibernateProxy$pJ4sVq8N.getId", "a/B$HibernateProxy.getId");
    assert_stable("a/B_$$_jvstc4e_1a.getId", "a/B_$$_jvst.getId");
}

TEST(unpacked_libraries)
{
    assert_stable("libnetty_transport_native_epoll_x86_6414093817346511209817.so+0x5e40",
                  "libnetty_transport_native_epoll_x86_64.so+0x5e40");
    assert_stable("/tmp/libnetty_tcnative_linux_aarch_64640938173465112098.so (deleted)",
                  "/tmp/libnetty_tcnative_linux_aarch_64.so (deleted)");
    assert_stable("librocksdbjni4640938173465112098.so", "librocksdbjni.so");
    assert_stable("liblz4-java-640938173465112098.so", "liblz4-java.so");
    assert_stable("jna7093817346511209817.tmp", "jna.tmp");
    assert_stable("sqlite-3.42.0.0-0b5c7a3e-91d4-4f6a-8c20-5e1f7d9b3a64-libsqlitejdbc.so",
                  "sqlite-3.42.0.0-libsqlitejdbc.so");
    assert_stable("jansi-2.4.0-c61e0a97b3f25d48-libjansi.so", "jansi-2.4.0-libjansi.so");
}

TEST(names_that_people_wrote)
{
    static const char *const names[] = {
        "a/B$1.run",
        "a/B$$Lambda$Helper.run",
        "a/B.lambda$main$0",
        "a/B$Proxy2.run",
        "a/B.access$100",
        "a/B$ByteBuddy$Builder.make",
        "a/B$$anonfun$1.apply",
        "a/Sha256Accessor2.get",
        "a/B.run+0x1c",
        "libc.so.6+0x108b7c",
        "libc-2.31.so+0x123456789012",
        "libpython3.11.so.1.0",
        "[worker.$Proxy3 tid=123456789012]",
        "a.socket.B123456789012.run",
        "0x00007f3c18004a00",
        "",
    };

    for (size_t i = 0; i < ARRAY_LENGTH(names); i++)
        assert_stable(names[i], names[i]);
}

RUN(cmocka_unit_test(hidden_classes), cmocka_unit_test(reflection_and_proxies),
    cmocka_unit_test(bytecode_libraries), cmocka_unit_test(unpacked_libraries),
    cmocka_unit_test(names_that_people_wrote))

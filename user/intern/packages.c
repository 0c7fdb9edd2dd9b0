#include "intern/packages.h"

#include <stdio.h>
#include <string.h>

#include "base/text.h"

#define JDK "java,javax,jdk,sun,com.sun,org.w3c,org.xml,org.ietf"
#define LIBRARIES                                                                                            \
    "kotlin,kotlinx,scala,clojure,groovy,org.codehaus,org.jruby,org.graalvm,jakarta,org.springframework,io." \
    "quarkus,"                                                                                               \
    "io.micronaut,io.vertx,io.smallrye,io.undertow,org.jboss,org.xnio,org.glassfish,org.eclipse,org.apache," \
    "io.netty,"                                                                                              \
    "io.grpc,reactor,io.reactivex,akka,okhttp3,okio,com.google,com.fasterxml,tools.jackson,org.json,org."    \
    "yaml,"                                                                                                  \
    "org.slf4j,ch.qos,io.micrometer,io.opentelemetry,io.prometheus,org.hibernate,org.jooq,com.zaxxer,org."   \
    "postgresql,"                                                                                            \
    "com.mysql,org.mariadb,org.h2,oracle,com.mongodb,org.bson,redis,io.lettuce,com.github.benmanes,"         \
    "software.amazon,"                                                                                       \
    "com.amazonaws,org.bouncycastle,net.bytebuddy,net.sf,javassist,org.objectweb,org.aspectj,org.mockito,"   \
    "org.junit,"                                                                                             \
    "org.testng,org.gradle,org.openjdk"

/* Domains under which many makers publish */
#define SHARED_DOMAINS                                                                                       \
    "com.github,io.github,org.apache,org.eclipse,net.sf,co.uk,uk.co,com.au,au.com,br.com,cn.com,jp.co"

static bool is_separator(char character)
{
    return character == '/' || character == '.';
}

static bool has_prefix(const char *class_name, const char *prefix, size_t length)
{
    if (length == strlen(UNNAMED_PACKAGE) && memcmp(prefix, UNNAMED_PACKAGE, length) == 0)
        return !strpbrk(class_name, "/.");
    for (size_t i = 0; i < length; i++)
        if (class_name[i] != prefix[i] && !(is_separator(class_name[i]) && is_separator(prefix[i])))
            return false;
    return length && strchr("/.$", class_name[length]);
}

static bool list_holds(const char *list, const char *class_name)
{
    for (size_t length; *list; list += length + (list[length] == ','))
        if (has_prefix(class_name, list, length = strcspn(list, ",")))
            return true;
    return false;
}

bool packages_hold(const struct packages *packages, const char *class_name)
{
    return list_holds(packages->text, class_name);
}

static bool is_listed(const char *list, const char *name)
{
    for (size_t length; *list; list += length + (list[length] == ','))
        if ((length = strcspn(list, ",")) == strlen(name) && memcmp(list, name, length) == 0)
            return true;
    return false;
}

static void add(struct packages *packages, const char *name, size_t length)
{
    char dotted[PACKAGES_SIZE];
    size_t used = strlen(packages->text);

    if (!length || used + length + 2 > PACKAGES_SIZE)
        return;
    snprintf(dotted, sizeof(dotted), "%.*s", (int)length, name);
    text_replace(dotted, '/', '.');
    if (!is_listed(packages->text, dotted))
        stpcpy(stpcpy(packages->text + used, used ? "," : ""), dotted);
}

void packages_add_list(struct packages *packages, const char *list)
{
    for (size_t length; *(list += strspn(list, ", ")); list += length) {
        size_t kept = length = strcspn(list, ", ");
        /* People write com.example.* as in an import. */
        while (kept && strchr("*./", list[kept - 1]))
            kept--;
        add(packages, list, kept);
    }
}

void packages_add_makers(struct packages *packages, const char *class_name)
{
    enum { LONGEST_TOP_DOMAIN = 3 };
    /* A package that begins with no domain, such as kafka, names its makers by itself. */
    int parts = strcspn(class_name, "/.") > LONGEST_TOP_DOMAIN ? 1
                : list_holds(SHARED_DOMAINS, class_name)       ? 3
                                                               : 2;
    const char *end = NULL;

    for (const char *next = class_name; parts-- && (next = strpbrk(next, "/.")); next++)
        end = next;
    if (!end)
        add(packages, UNNAMED_PACKAGE, strlen(UNNAMED_PACKAGE));
    else if (!memchr(class_name, ',', (size_t)(end - class_name)))
        add(packages, class_name, (size_t)(end - class_name));
}

bool class_is_of_jdk(const char *class_name)
{
    return list_holds(JDK, class_name);
}

bool class_is_of_known_library(const char *class_name)
{
    return list_holds(JDK "," LIBRARIES, class_name);
}

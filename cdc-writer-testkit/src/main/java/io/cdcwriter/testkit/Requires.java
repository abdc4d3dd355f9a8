package io.cdcwriter.testkit;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * Skips a JUnit Jupiter test, naming the feature, where its server lacks one of these. A test that
 * requires {@link Feature#FULL_SERVER} gets its {@link TestDatabase} on one.
 */
@Target({ElementType.TYPE, ElementType.METHOD})
@Retention(RetentionPolicy.RUNTIME)
@ExtendWith(ClickHouseExtension.class)
public @interface Requires {
  Feature[] value();
}

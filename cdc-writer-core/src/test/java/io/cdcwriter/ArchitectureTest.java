package io.cdcwriter;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaMember;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.domain.properties.HasModifiers;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import io.cdcwriter.internal.Clock;
import io.cdcwriter.internal.transport.Retry;
import java.util.List;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/** Holds the layers that AGENTS.md lists. */
class ArchitectureTest {
  private static final String INTERNAL = "io.cdcwriter.internal.";

  /** A package may use only those that come after it. */
  private static final List<String> LAYERS =
      List.of(
          "writer",
          "edit",
          "audit",
          "receipt",
          "insert",
          "losing",
          "context",
          "state",
          "deadletter",
          "guard",
          "resolve",
          "dryrun",
          "encode",
          "bind",
          "buffer",
          "schema",
          "transport",
          "codec",
          "sql",
          "memory");

  private static final JavaClasses CLASSES =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .withImportOption(location -> !location.contains("/testkit"))
          .importPackages("io.cdcwriter");

  @Test
  void aLayerUsesOnlyThoseBelowIt() {
    for (int i = 1; i < LAYERS.size(); i++) {
      String[] above =
          LAYERS.subList(0, i).stream()
              .map(layer -> INTERNAL + layer + "..")
              .toArray(String[]::new);
      noClasses()
          .that()
          .resideInAPackage(INTERNAL + LAYERS.get(i) + "..")
          .should()
          .dependOnClassesThat()
          .resideInAnyPackage(above)
          .check(CLASSES);
    }
  }

  @Test
  void noPackagesFormACycle() {
    slices().matching("io.cdcwriter.(*).(**)").should().beFreeOfCycles().check(CLASSES);
    slices()
        .matching("io.cdcwriter.(clickhouse|internal)..")
        .should()
        .beFreeOfCycles()
        .check(CLASSES);
  }

  @Test
  void noPublicSignatureHasAnInternalType() {
    List<String> leaks =
        CLASSES.stream()
            .filter(type -> !type.getName().startsWith(INTERNAL) && isVisible(type))
            .flatMap(type -> type.getMembers().stream())
            .filter(ArchitectureTest::isVisible)
            .filter(
                member ->
                    member.getAllInvolvedRawTypes().stream()
                        .anyMatch(type -> type.getName().startsWith(INTERNAL)))
            .map(JavaMember::getFullName)
            .toList();
    assertThat(leaks).isEmpty();
  }

  private static boolean isVisible(HasModifiers element) {
    return element.getModifiers().contains(JavaModifier.PUBLIC)
        || element.getModifiers().contains(JavaModifier.PROTECTED);
  }

  @Test
  void onlyTheClockReadsTheTime() {
    noClasses()
        .that()
        .doNotBelongToAnyOf(Clock.class)
        .should()
        .callMethod(System.class, "nanoTime")
        .check(CLASSES);
  }

  @Test
  void aTablesWorkNeverSleepsBetweenAttempts() {
    noClasses()
        .that()
        .resideInAPackage(INTERNAL + "writer")
        .and()
        .doNotHaveSimpleName("DefaultCdcWriter")
        .should()
        .callMethod(Retry.class, "call", Supplier.class)
        .orShould()
        .callMethod(Retry.class, "run", Runnable.class)
        .check(CLASSES);
  }
}

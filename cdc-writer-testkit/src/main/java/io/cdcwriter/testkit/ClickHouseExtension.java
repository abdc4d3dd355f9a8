package io.cdcwriter.testkit;

import java.lang.annotation.Annotation;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.ConditionEvaluationResult;
import org.junit.jupiter.api.extension.ExecutionCondition;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;
import org.junit.platform.commons.support.AnnotationSupport;

/**
 * Gives each test a database of its own on the {@linkplain ClickHouseServer#shared() shared
 * server}, and drops it afterwards. A {@link TestDatabase} parameter is the same in the
 * constructor, in {@code @BeforeEach} and in the test. One given to {@code @BeforeAll} is another,
 * which lasts for the class. {@link ServerVersion} and {@link Requires} can choose another server.
 *
 * <p>A {@link ClickHouseCluster} parameter is the {@linkplain ClickHouseCluster#shared() shared
 * cluster}, which is {@linkplain ClickHouseCluster#restore() restored} afterwards.
 */
public final class ClickHouseExtension implements ParameterResolver, ExecutionCondition {
  private static final ExtensionContext.Namespace NAMESPACE =
      ExtensionContext.Namespace.create(ClickHouseExtension.class);

  public ClickHouseExtension() {}

  @Override
  public ExtensionContextScope getTestInstantiationExtensionContextScope(ExtensionContext root) {
    return ExtensionContextScope.TEST_METHOD;
  }

  @Override
  public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
    Class<?> type = parameter.getParameter().getType();
    return type == TestDatabase.class || type == ClickHouseCluster.class;
  }

  @Override
  public Object resolveParameter(ParameterContext parameter, ExtensionContext context) {
    // Stores inherit from their parents, so the key keeps a class's database from its tests.
    ExtensionContext.Store store = context.getStore(NAMESPACE);
    if (parameter.getParameter().getType() == ClickHouseCluster.class) {
      ClickHouseCluster cluster = ClickHouseCluster.shared();
      store.put("restore " + context.getUniqueId(), (AutoCloseable) cluster::restore);
      return cluster;
    }
    return store.getOrComputeIfAbsent(
        context.getUniqueId(), id -> server(context).createDatabase(), TestDatabase.class);
  }

  @Override
  public ConditionEvaluationResult evaluateExecutionCondition(ExtensionContext context) {
    List<Feature> missing =
        required(context).filter(feature -> !server(context).has(feature)).toList();
    return missing.isEmpty()
        ? ConditionEvaluationResult.enabled("This ClickHouse has what the test requires")
        : ConditionEvaluationResult.disabled("This ClickHouse lacks " + missing);
  }

  private static ClickHouseServer server(ExtensionContext context) {
    Optional<ServerVersion> version = annotations(context, ServerVersion.class).findFirst();
    if (version.isPresent()) {
      return ClickHouseServer.shared(version.get().value());
    }
    ClickHouseServer shared = ClickHouseServer.shared();
    return required(context).anyMatch(Feature.FULL_SERVER::equals) && !shared.isFullServer()
        ? ClickHouseServer.shared(Engines.fullVersion())
        : shared;
  }

  private static Stream<Feature> required(ExtensionContext context) {
    return annotations(context, Requires.class)
        .flatMap(requires -> Arrays.stream(requires.value()))
        .distinct();
  }

  /** Returns those on the test and on the classes around it, the nearest first. */
  private static <A extends Annotation> Stream<A> annotations(
      ExtensionContext context, Class<A> type) {
    return Stream.concat(
        AnnotationSupport.findAnnotation(context.getElement(), type).stream(),
        context.getParent().stream().flatMap(parent -> annotations(parent, type)));
  }
}

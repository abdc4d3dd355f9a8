package io.cdcwriter.internal.audit.table;

import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A caller's choices, as {@link io.cdcwriter.audit.TableAudit} documents them.
 *
 * @param columns empty for all
 */
public record Scope(
    List<String> columns,
    @Nullable Object first,
    @Nullable Object last,
    int listed,
    Consumer<String> progress) {}

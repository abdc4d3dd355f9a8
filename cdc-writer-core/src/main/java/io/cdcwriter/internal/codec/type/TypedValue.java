package io.cdcwriter.internal.codec.type;

/** A value of a Variant or Dynamic column, with the type under which it is stored. */
public record TypedValue(ColumnType type, Object value) {}

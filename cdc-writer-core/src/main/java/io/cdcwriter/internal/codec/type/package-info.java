/** ClickHouse's types: their syntax, their storage and how they widen. */
@NullMarked
package io.cdcwriter.internal.codec.type;

import org.jspecify.annotations.NullMarked;

/** Exact JSON reading. */
@NullMarked
package io.cdcwriter.internal.codec.json;

import org.jspecify.annotations.NullMarked;

/** All HTTP, behind {@link io.cdcwriter.internal.transport.Server}. */
@NullMarked
package io.cdcwriter.internal.transport;

import org.jspecify.annotations.NullMarked;

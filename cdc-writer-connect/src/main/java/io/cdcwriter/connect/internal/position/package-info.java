/** Turns positions in a source's log into versions, and keeps what that needs across restarts. */
@NullMarked
package io.cdcwriter.connect.internal.position;

import org.jspecify.annotations.NullMarked;

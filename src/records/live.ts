/** What a record from a camera or from standard input adds. */
export interface LiveFacts {
  /** When the frame was decoded, or when its absence was noted, by this computer's clock. ISO 8601. */
  utc: string;
  /** From the decoded frame to this record. Null without a frame. */
  delayMs: number | null;
  /** Since the start: frames that were passed over for a newer one. */
  droppedFrames: number;
}

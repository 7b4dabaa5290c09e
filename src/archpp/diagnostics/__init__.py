"""From what is wrong to what users see. Every command reports through here."""

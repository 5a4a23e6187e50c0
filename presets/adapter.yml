# The built-in plugin that runs in the place of a plain component, one that knows nothing of Tenon.
tool-component

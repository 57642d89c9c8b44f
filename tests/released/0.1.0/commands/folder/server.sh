# An MCP server with no tools.
while read -r line; do
  id=$(echo "$line" | sed -nE 's/.*"id":("[^"]*"|[0-9]+).*/\1/p')
  [ -z "$id" ] || echo '{"jsonrpc":"2.0","id":'"$id"',"result":{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"tools":[]}}'
done

<main><h1>Agent Firewall</h1></main>
